"""Loads each model once. Nothing of the `semantic` extra is imported until then."""

import threading
import time
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from trawline.errors import WrongState, one_line
from trawline.runtime.extras import install_command
from trawline.v1.vectors_pb2 import EmbeddingModel
from trawline.vectors.model_files import ModelFiles, unusable

if TYPE_CHECKING:
    from trawline.vectors.encoder import Encoder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub", "faiss")
# A model that could not be loaded is not tried again for so long, or for so many times as long
# as the attempt took, since searches wait for each attempt.
_RETRY_SECONDS = _RETRY_FACTOR = 10

_loading: dict[str, threading.Lock] = defaultdict(threading.Lock)
_failures: dict[str, tuple[float, str]] = {}


def check_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise WrongState(f"search by meaning needs an extra: `{install_command('semantic')}`")


def describe_model(name: str) -> EmbeddingModel:
    """The model of this name or in this folder, as it is now. Raises unless it works."""
    check_extra()
    folder = Path(name).expanduser()
    if name.startswith(("/", ".", "~")) or folder.is_dir():
        name = str(folder.resolve())
    files = ModelFiles(name)
    return _load(name, files.revision, files.digest()).model


def encoder_for(model: EmbeddingModel) -> "Encoder":
    """One whose vectors can be compared with those that the model gave before."""
    with _loading[model.digest]:
        retry_time, cause = _failures.get(model.digest, (0, ""))
        if (started := time.monotonic()) < retry_time:
            raise WrongState(cause)
        try:
            return _load(model.name, model.revision, model.digest)
        except WrongState as error:
            pause = max(_RETRY_SECONDS, _RETRY_FACTOR * (time.monotonic() - started))
            _failures[model.digest] = (started + pause, str(error))
            raise


@lru_cache(maxsize=8)
def _load(name: str, revision: str, digest: str) -> "Encoder":
    check_extra()
    from trawline.vectors.encoder import Encoder

    files = ModelFiles(name, revision)
    try:
        encoder = Encoder(name, files)
    except (
        Exception
    ) as error:  # ONNX Runtime's errors and the tokenizer's have no base of their own.
        raise unusable(name, one_line(error)) from None
    if encoder.model.digest != digest:
        raise WrongState(
            f"the files of the model {name} have changed; restore them, or embed the pages again "
            "with `trawline replay --collection NAME --semantic`"
        )
    return encoder
