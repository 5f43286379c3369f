"""A sentence model that only looks its tokens up in a table, written as the Hub's models are."""

import json

import numpy as np

WORDS = ["[UNK]", "[CLS]", "[SEP]", "red", "tea", "pot"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 64)).astype("<f4")
_FLOAT, _INT64 = 1, 7


def tokens_of(text):
    return TABLE[[WORDS.index(word) for word in ["[CLS]", *text.split(), "[SEP]"]]]


def files(weights="onnx/model.onnx", *, external=None, pooling=None, pools_itself=False):
    """By their paths. `external` names a file that holds the table, beside the graph."""
    found = {"tokenizer.json": _tokenizer(), weights: _graph(external, pools_itself)}
    if external:
        found[weights.rpartition("/")[0] + "/" + external] = TABLE.tobytes()
    if pooling is not None:
        found["1_Pooling/config.json"] = json.dumps(pooling).encode()
    return found


def _tokenizer():
    numbers = {word: number for number, word in enumerate(WORDS)}
    ends = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}
    words = {"type": "WordPiece", "vocab": numbers, "unk_token": "[UNK]"}
    words |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    parts = {"pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": ends, "model": words}
    return json.dumps({"version": "1.0", "added_tokens": [], **parts}).encode()


def _graph(external, pools_itself):
    """The numbers are those of the fields in onnx.proto."""
    data = [(13, _message((1, "location"), (2, external))), (14, 1)] if external else [(9, TABLE.tobytes())]
    table = _message(*((1, size) for size in TABLE.shape), (2, _FLOAT), (8, "table"), *data)
    nodes = [_message((1, "table"), (1, "input_ids"), (2, "last_hidden_state"), (4, "Gather"))]
    outputs = ["last_hidden_state"]
    if pools_itself:  # by the smallest value, which no configuration can ask for
        axes, flat = _message((1, "axes"), (8, 1), (20, 7)), _message((1, "keepdims"), (3, 0), (20, 2))
        outputs.append("sentence_embedding")
        nodes.append(_message((1, outputs[0]), (2, outputs[1]), (4, "ReduceMin"), (5, axes), (5, flat)))
    graph = _message(
        *((1, node) for node in nodes),
        (2, "tiny"),
        (5, table),
        (11, _value("input_ids", _INT64)),
        *((12, _value(name, _FLOAT)) for name in outputs),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _value(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def _message(*fields):
    def encoded(number, value):
        if isinstance(value, int):
            return _varint(number << 3) + _varint(value)
        data = value.encode() if isinstance(value, str) else value
        return _varint(number << 3 | 2) + _varint(len(data)) + data

    return b"".join(encoded(*field) for field in fields)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
