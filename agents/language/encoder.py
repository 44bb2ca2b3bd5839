"""Runs a small ONNX text encoder."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@cache
def load_encoder(model: Path, tokenizer: Path, max_tokens: int) -> "Encoder":
    """An encoder has no state, so one serves the whole process."""
    return Encoder(model, tokenizer, max_tokens)


class Encoder:
    def __init__(self, model: Path, tokenizer: Path, max_tokens: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Tickets run side by side already, and idle threads would spin.
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(max_tokens)

    def tokens(self, text: str) -> list[int]:
        """All of the text's token ids, without the marks that open and close an input."""
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def run(self, text: str) -> list[Floats]:
        """The model's outputs for one text. In a batch, int8 scaling would let one text change another's scores."""
        return self._run(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids)

    def run_tokens(self, tokens: list[int]) -> list[Floats]:
        """As `run`. An output by token has one more row at each end, for the marks."""
        opening, closing = self._tokenizer.encode("", padding=None).ids
        return self._run([opening, *tokens, closing])

    def _run(self, tokens: list[int]) -> list[Floats]:
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return [output[0] for output in self._session.run(None, {name: feed[name] for name in self._inputs})]
