"""The optional sentence-embedding model, run by ONNX Runtime."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.catalog.model_files import find_files
from app.core.errors import BadSettings
from models.compute.arrays import Floats
from models.compute.cores import core_count

_POOLED = "sentence_embedding"  # the output of a graph that pools by itself
_LONGEST_TEXT, _MOST_TOKENS, _BATCH = 1_000, 128, 16

_MEAN = ("mean",)

# How tokens' vectors become the text's, as Sentence Transformers names it. Each takes [token, dimension].
_MODES: dict[str, Callable[[Floats], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
# Most models have a flag for each mode instead of a list. They are in the same order.
_FLAGS = (
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
)


class NoSentenceModel(BadSettings):
    def __init__(self, name: str, why: str) -> None:
        super().__init__(f"FORETASTE_TEXT_MODEL is {name!r}, but {why} Items are compared by their words.")


class SentenceModel:
    """A text's vector is its tokens', pooled as the model declares and scaled to length 1.

    Vectors are stored under `key`, and only those of one key compare.
    """

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a repository of the Hugging Face Hub."""
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            files = find_files(name)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = core_count(), 4
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(str(files.graph), options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = _POOLED if _POOLED in outputs else outputs[0]
            self._modes = (_POOLED,) if self._output == _POOLED else _declared_modes(files.pooling)
            self.key = name if self._modes == _MEAN else f"{name} ({', '.join(self._modes)})"
            self.embed(["a trial"])
        except ImportError:
            raise NoSentenceModel(name, "Foretaste was installed without the extra `text`.") from None
        except Exception as error:  # these libraries share no class of errors
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
            raise NoSentenceModel(name, f"it could not be loaded: {cause}.") from None

    def embed(self, texts: Sequence[str]) -> Floats:
        encoded = [self._tokens(text) for text in texts]
        order = np.argsort([len(each) for each in encoded], kind="stable")  # so that little is padded
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        found = np.concatenate([self._run([encoded[place] for place in each]) for each in batches])
        vectors: Floats = found[np.argsort(order)]
        return vectors

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text[:_LONGEST_TEXT])
        ids = [each for each, is_real in zip(encoding.ids, encoding.attention_mask, strict=True) if is_real]
        return ids[:-1][: _MOST_TOKENS - 1] + ids[-1:]

    def _run(self, encoded: Sequence[Sequence[int]]) -> Floats:
        lengths = np.array([len(each) for each in encoded])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(encoded)
        given = {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": 0 * ids}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        found = self._session.run([self._output], inputs)[0].astype(np.float32, copy=False)
        if self._output != _POOLED:
            found = np.array([_pool(own[:n], self._modes) for own, n in zip(found, lengths, strict=True)])
        vectors: Floats = found / (np.linalg.norm(found, axis=1, keepdims=True) + 1e-9)
        return vectors


def _declared_modes(file: Path | None) -> tuple[str, ...]:
    config = json.loads(file.read_bytes()) if file else {}
    flagged = [mode for mode, flag in zip(_MODES, _FLAGS, strict=True) if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged or _MEAN
    modes = (named,) if isinstance(named, str) else tuple(named)
    if unknown := [each for each in modes if each not in _MODES]:
        raise ValueError(f"its pooling, {unknown[0]!r}, is not known")
    return modes


def _pool(tokens: Floats, modes: Sequence[str]) -> Floats:
    return np.concatenate([_MODES[each](tokens) for each in modes], dtype=np.float32)
