"""Tiny models, in a folder and on a hub that runs on loopback."""

import hashlib
import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import numpy as np
import pytest

from app.catalog.sentence_model import NoSentenceModel, SentenceModel
from app.catalog.tables import item_vectors
from app.training.texts import load_texts
from tests.app.catalog import tiny_model
from tests.app.catalog.tiny_model import tokens_of
from tests.app.support import environment
from tests.loopback import serving_locally

TEXTS = ["red tea pot red", "tea"]  # the second is padded
CLS = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
EMBED = """
import sys
from app.catalog.sentence_model import SentenceModel
print(SentenceModel("shop/tiny").embed(sys.argv[1:]).tolist())
"""


def in_folder(folder, **kinds):
    for name, data in tiny_model.files(**kinds).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return str(folder)


def assert_pooled(found, pool, texts=TEXTS):
    expected = np.array([pool(tokens_of(text)) for text in texts])
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-3)


def first(tokens):
    return tokens[0]


def mean(tokens):
    return tokens.mean(0)


@pytest.mark.parametrize(
    ("declared", "pool"),
    [
        (None, mean),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, mean),
        (CLS, first),
        ({"pooling_mode": "cls"}, first),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(0)),
        ({"pooling_mode": "weightedmean"}, lambda tokens: np.arange(1, len(tokens) + 1) @ tokens),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]},
            lambda tokens: np.r_[tokens.sum(0) / len(tokens) ** 0.5, tokens[0]],
        ),
    ],
)
def test_tokens_are_pooled_as_the_model_declares(tmp_path, declared, pool):
    assert_pooled(SentenceModel(in_folder(tmp_path, pooling=declared)).embed(TEXTS), pool)


def test_a_graph_that_pools_by_itself_is_believed(tmp_path):
    model = SentenceModel(in_folder(tmp_path, pools_itself=True))
    assert_pooled(model.embed(TEXTS[:1]), lambda tokens: tokens.min(0), TEXTS[:1])


def test_an_unknown_pooling_is_refused(tmp_path):
    with pytest.raises(NoSentenceModel, match="median"):
        SentenceModel(in_folder(tmp_path, pooling={"pooling_mode": "median"}))


def test_stored_means_are_not_mixed_with_vectors_of_another_pooling(client, database, tmp_path, monkeypatch):
    name = in_folder(tmp_path / "model", pooling=CLS)
    monkeypatch.setenv("FORETASTE_TEXT_MODEL", name)
    client.put("/v1/items/a", json={"title": "tea"}).raise_for_status()
    load_texts(database, lambda: None, ["a"], 1)
    with database.write() as connection:
        vector = mean(tokens_of("tea")).astype("<f2").tobytes()
        connection.execute(item_vectors.update().values(model=name, vector=vector))
    assert_pooled([load_texts(database, lambda: None, ["a"], 1).sentences["a"]], first, ["tea"])


class _Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        revision, _, name = unquote(self.path).removeprefix("/shop/tiny/resolve/").partition("/")
        commit = max(self.server.commits) if revision == "main" else revision
        data = self.server.commits.get(commit, {}).get(name)
        self.send_response(403 if name in self.server.refused else 404 if data is None else 200)
        self.send_header("X-Repo-Commit", commit)
        if data is not None:
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        elif name.endswith(".onnx"):  # for other files it answers as a mirror does
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(data or b"")))
        self.end_headers()
        return data or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub(tmp_path):
    """Has the files of its `commits`, and the paths that were `asked` for. Each `embed` is a new process."""
    with serving_locally(_Hub, commits={}, asked=[], refused=set()) as hub:
        inherited = {name: value for name, value in environment(None).items() if not name.startswith("HF_")}
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": hub.url}

        def embed():
            command, env = [sys.executable, "-c", EMBED, *TEXTS], inherited | own | {"no_proxy": "127.0.0.1"}
            done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
            return json.loads(done.stdout) if done.returncode == 0 else done.stderr

        hub.embed = embed
        yield hub


@pytest.mark.parametrize(("declared", "pool"), [(None, mean), (CLS, first)])
@pytest.mark.processes
def test_a_model_whose_files_are_here_asks_the_network_nothing(hub, tmp_path, declared, pool):
    hub.commits["a" * 40] = tiny_model.files(pooling=declared)
    assert_pooled(hub.embed(), pool)
    for path in list(tmp_path.glob("hub/*/.no_exist/**/*")):  # a cache that was copied may lack these notes
        if path.is_file():
            path.unlink()
    hub.asked.clear()
    assert_pooled(hub.embed(), pool)
    assert hub.asked == []


@pytest.mark.processes
def test_weights_beside_the_graph_are_fetched_and_from_the_same_commit(hub):
    hub.commits["a" * 40] = tiny_model.files(external="any name.bin", pooling=CLS)
    for file in ("1_Pooling/config.json", "onnx/any name.bin"):
        hub.refused = {file}
        assert "could not be loaded" in hub.embed()
    hub.commits["b" * 40], hub.refused = tiny_model.files(), set()
    assert_pooled(hub.embed(), first)
    assert hub.asked[-1].endswith("name.bin")
