import shutil

import pytest

from trawline.vectors.model_files import ModelFiles
from trawline.vectors.models import DEFAULT_MODEL


@pytest.fixture
def model_folder(tmp_path):
    """A copy of the default model that a test may change."""
    return shutil.copytree(ModelFiles(DEFAULT_MODEL).folder, tmp_path / "model")
