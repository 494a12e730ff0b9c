"""Turns text into vectors with ONNX Runtime. Load one through `trawline.vectors.models`."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from trawline.v1.vectors_pb2 import EmbeddingModel
from trawline.vectors.model_files import POOLING, PROMPTS, TOKENIZER, ModelFiles
from trawline.vectors.similarity import similarities

_MAX_TOKENS = 256
# They have nothing in common, and so show what a model gives to texts that have not.
_UNRELATED = (
    "Knead the dough until it is smooth, and leave it in a warm place.",
    "The court dismissed the appeal and awarded costs to the tenant.",
    "Restart the router if the status light keeps blinking.",
    "Glaciers carved these valleys during the last ice age.",
    "She scored twice in the second half of the final.",
    "The second movement is a slow waltz for strings.",
)


class Encoder:
    """Safe to use from several threads, each of which keeps one core busy."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = _open(files)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._pools_first_token = files.config(POOLING).get("pooling_mode_cls_token", False)
        prompts = files.config(PROMPTS).get("prompts", {})
        self._query_prompt: str = prompts.get("query", "")
        self._passage_prompt: str = prompts.get("document") or prompts.get("passage", "")
        self.model = EmbeddingModel(name=name, revision=files.revision, digest=files.digest())
        self.model.dimensions = len(self.query("size"))

    def query(self, text: str) -> bytes:
        return self._vector(self._query_prompt + text)

    def passage(self, text: str) -> bytes:
        return self._vector(self._passage_prompt + text)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text).ids) - len(self._tokenizer.encode("").ids)

    @cached_property
    def unrelated_similarity(self) -> float:
        """Near 0 for some models, and over 0.7 for others."""
        passages = b"".join(map(self.passage, _UNRELATED))
        table = np.array([similarities(self.query(text), passages) for text in _UNRELATED])
        return float(table[~np.eye(len(table), dtype=bool)].mean())

    def _vector(self, text: str) -> bytes:
        """One text at a time: in a batch, an 8-bit network's result depends on the other texts."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        vector = self._session.run(None, inputs)[0][0]
        if vector.ndim > 1:  # One for each token.
            vector = vector[0] if self._pools_first_token else vector.mean(axis=0)
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


def _open(files: ModelFiles) -> Any:
    # Its official builds report to Microsoft unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Errors are raised as well.
    return onnxruntime.InferenceSession(str(files.network), options, ["CPUExecutionProvider"])
