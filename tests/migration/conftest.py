import pytest

from tests.migration.releases import unpack_format_1


@pytest.fixture(scope="session")
def format_1(tmp_path_factory):
    return unpack_format_1(tmp_path_factory.mktemp("format-1"))
