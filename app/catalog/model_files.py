"""Finds a sentence model's files, in a folder or on the Hugging Face Hub."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
# How a graph's protobuf names a file of weights: the key "location", then the value's tag and its length.
_EXTERNAL = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


@dataclass(frozen=True)
class ModelFiles:
    graph: Path
    tokenizer: Path
    pooling: Path | None


def find_files(name: str) -> ModelFiles:
    """`name` is a folder, or a repository of the Hub. Raises FileNotFoundError, or the Hub's errors."""
    if Path(name).is_dir():
        folder = Path(name)
    elif name.startswith(("/", ".", "~")):
        raise FileNotFoundError("there is no such folder")
    else:
        folder = _downloaded(name)
    if (graph := _graph_in(folder)) is None:
        raise FileNotFoundError(f"it has no {' or '.join(_GRAPHS)}")
    if not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"it has no {_TOKENIZER}")
    pooling = folder / _POOLING
    return ModelFiles(folder / graph, folder / _TOKENIZER, pooling if pooling.is_file() else None)


def _downloaded(repository: str) -> Path:
    """A copy on disk is kept, since stored vectors only compare with those of the same weights."""
    from huggingface_hub import try_to_load_from_cache

    kept = try_to_load_from_cache(repository, _TOKENIZER)
    if (tokenizer := kept if isinstance(kept, str) else _download(repository, _TOKENIZER)) is None:
        raise FileNotFoundError(f"it has no {_TOKENIZER}")
    folder = Path(tokenizer).parent  # it is named after its commit

    def fetch(file: str) -> bool:
        return (folder / file).is_file() or _download(repository, file, folder.name) is not None

    if (graph := _graph_in(folder)) is None:
        fetch(_POOLING)  # first, so that with the graph here, its absence means that the model has none
        graph = next(filter(fetch, _GRAPHS), None)
    if graph is not None:
        for file in _external_weights(folder / graph):
            fetch((Path(graph).parent / file).as_posix())
    return folder


def _download(repository: str, file: str, commit: str | None = None) -> str | None:
    """None if the repository has no such file."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(repository, file, revision=commit)
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError as error:
        # A mirror's 404 may lack the Hub's own header, and is then reported like a lost connection.
        if isinstance(cause := error.__cause__, errors.HfHubHTTPError) and cause.response.status_code == 404:
            return None
        raise


def _graph_in(folder: Path) -> str | None:
    return next((each for each in _GRAPHS if (folder / each).is_file()), None)


def _external_weights(graph: Path) -> set[str]:
    """A large model keeps its weights beside its graph, in files of any name."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return {data[each.end() : each.end() + each[1][0]].decode() for each in _EXTERNAL.finditer(data)}
