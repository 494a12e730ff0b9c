from functools import partial

import pytest

from tests.login.members import Members


@pytest.fixture
def members(serve):
    return partial(Members, serve)
