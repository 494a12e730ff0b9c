"""Finds a model's files, in a folder or on the Hugging Face hub."""

import hashlib
import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from trawline.errors import WrongState, one_line

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
# Best first: 8-bit weights are a quarter of the size, and quicker.
_NETWORKS = (
    *("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "model_quantized.onnx"),
    *("onnx/model.onnx", "model.onnx"),
)
_HUB_SECONDS = 15


class ModelFiles:
    def __init__(self, name: str, revision: str = "") -> None:
        """An absolute path names a folder. The hub is asked only for what is not in its cache."""
        is_folder = Path(name).is_absolute()
        self.folder = Path(name) if is_folder else _from_hub(name, revision or None)
        self.revision = "" if is_folder else self.folder.name
        if not self.folder.is_dir():
            raise unusable(name, "there is no such folder")
        self.network = self.folder / _network_among(name, _present(self.folder))

    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in (self.network, *(self.folder / own for own in (TOKENIZER, POOLING, PROMPTS))):
            if path.exists():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:24]

    def config(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}


def unusable(name: str, cause: str) -> WrongState:
    return WrongState(
        f"cannot use the model {name}: {cause}; set TRAWLINE_EMBEDDING_MODEL to a Hugging Face "
        f"model or a folder that has {TOKENIZER} and onnx/model.onnx"
    )


def _present(folder: Path) -> set[str]:
    return {name for name in (TOKENIZER, *_NETWORKS) if (folder / name).exists()}


def _network_among(name: str, files: Container[str]) -> str:
    if TOKENIZER not in files:
        raise unusable(name, f"it has no {TOKENIZER}")
    if network := next((own for own in _NETWORKS if own in files), None):
        return network
    raise unusable(name, "it has no ONNX file")


def _from_hub(name: str, revision: str | None) -> Path:
    try:
        return _cached(name, revision) or _download(name, revision)
    except WrongState:
        raise
    except Exception as error:  # The hub's client passes on those of its HTTP library.
        cause = f"it is no folder, and the hub did not give it ({one_line(error)[:160]})"
        raise unusable(name, cause) from None


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, TOKENIZER, revision=revision)
    if isinstance(tokenizer, str) and len(_present(Path(tokenizer).parent)) > 1:
        return Path(tokenizer).parent
    return None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    found = model_info(name, revision=revision, timeout=_HUB_SECONDS)
    listed = {file.rfilename for file in found.siblings or ()}
    # The network comes last, so a cache that has it has everything.
    for file in (
        *({TOKENIZER, POOLING, PROMPTS} & listed),
        network := _network_among(name, listed),
    ):
        path = Path(hf_hub_download(name, file, revision=revision))
    return path.parents[network.count("/")]
