"""The optional sentence-embedding model, run by ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.core.errors import BadSettings
from models.arrays import Floats
from models.compute.cores import core_count

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_LONGEST_TEXT, _MOST_TOKENS, _BATCH = 1_000, 128, 16


class NoSentenceModel(BadSettings):
    def __init__(self, name: str, why: str) -> None:
        super().__init__(f"FORETASTE_TEXT_MODEL is {name!r}, but {why} Items are compared by their words.")


class SentenceModel:
    """A text's vector is the mean of its tokens', scaled to length 1."""

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a repository of the Hugging Face Hub."""
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            weights, vocabulary = _find(name, _WEIGHTS), _find(name, ["tokenizer.json"])
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = core_count(), 4
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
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
        tokens = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})
        sums = np.einsum("bt,btd->bd", mask.astype(np.float32), tokens[0])
        vectors: Floats = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
        return vectors


def _find(name: str, files: Sequence[str]) -> Path:
    """The first of these files that the model has."""
    if Path(name).is_dir():
        found = next(filter(Path.is_file, (Path(name, each) for each in files)), None)
    elif name.startswith(("/", ".", "~")):
        raise FileNotFoundError("there is no such folder")
    else:
        found = next(filter(None, (_download(name, each) for each in files)), None)
    if found is None:
        raise FileNotFoundError(f"it has no {' or '.join(files)}")
    return found


def _download(repository: str, file: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    # A copy on disk is kept, since stored vectors only compare with those of the same weights.
    if isinstance(kept := try_to_load_from_cache(repository, file), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(repository, file))
    except errors.RemoteEntryNotFoundError:
        return None
