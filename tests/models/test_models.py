"""The hub's real client, in a process of its own, against a hub on loopback."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from bnsumd import models
from bnsumd.errors import UsageError
from bnsumd.models.integrity import is_cut_off
from tests.rigs.require import missing
from tests.rigs.spoken import whisper_model

FILES = {
    "model.bin": b"weights" * 999,
    "vocabulary.json": b"[]",
    "tokenizer.json": b"{ }",
    "config.json": b"{}",
}
USER = """
import os, sys
from bnsumd import BnsumdError, models
model, shares = models.whisper("someone/good"), []
assert model.find() is None and not {"numpy", "av"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
assert model.download(shares.append) == model.find() and shares[-1] == 1
models.model.PATIENCE = 0.5
for name in ("someone/stalled", "someone/absent"):
    try:
        models.whisper(name).download()
    except BnsumdError as error:
        print(error)
print(model.download().read_bytes()[:7].decode())
"""


DOWNLOAD = "import sys; from bnsumd import models; print(models.whisper(sys.argv[1]).download())"


def blob_name(name, body):
    return (sha256(body) if name == "model.bin" else sha1(b"blob %d\0%s" % (len(body), body))).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        name = self.path.rpartition("/")[2]
        body = None if "absent" in self.path else FILES.get(name)
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header(
            *(("ETag", f'"{blob_name(name, body)}"') if body else ("X-Error-Code", "EntryNotFound"))
        )
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if "stalled" in self.path:
            self.server.over.wait()
        else:
            self.wfile.write(self.server.spoil(body or b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    def run(*program):
        clean = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "ORT_"))}
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        return subprocess.run(
            [sys.executable, "-c", *program], env=clean | own, capture_output=True, text=True
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.asked, hub.over, hub.run, hub.spoil = [], threading.Event(), run, lambda body: body
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        yield hub
        hub.over.set()
        hub.shutdown()


def test_a_model_is_downloaded_once_and_a_hub_that_stalls_is_given_up(hub):
    user = hub.run(USER)
    assert user.returncode == 0, user.stderr
    stalled, absent, weights = user.stdout.splitlines()
    assert stalled.startswith("cannot download the speech model someone/stalled (the hub has stalled)")
    assert absent.startswith("cannot download the speech model someone/absent") and weights == "weights"
    assert sum(path.endswith("good/resolve/main/model.bin") for path in hub.asked) == 2  # HEAD and GET


def test_a_model_that_arrives_damaged_or_is_cut_off_later_is_fetched_again(hub):
    hub.spoil = lambda body: body.replace(b"weights", b"weighed")
    assert "a file is damaged" in hub.run(DOWNLOAD, "someone/good").stderr
    hub.spoil = lambda body: body
    weights = Path(hub.run(DOWNLOAD, "someone/good").stdout.strip())
    for file in (weights, weights.with_name("tokenizer.json")):
        file.write_bytes(file.read_bytes()[:-1])
        assert hub.run(DOWNLOAD, "someone/good").stdout.strip() == str(weights)
        assert file.read_bytes() == FILES[file.name]
    assert [path.name for path in weights.parents[1].iterdir() if path.is_dir()] == ["someone--good"]


@pytest.mark.parametrize("damaged", ["model.bin", "tokenizer.json"])
def test_a_copy_that_faster_whisper_downloaded_is_used_while_it_is_whole(tmp_path, monkeypatch, damaged):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (snapshot := tmp_path / "models--Systran--faster-whisper-base/snapshots/1").mkdir(parents=True)
    for name, body in FILES.items():
        (blob := tmp_path / blob_name(name, body)).write_bytes(body)
        (snapshot / name).symlink_to(blob)
    assert models.whisper("auto").download() == models.whisper("base").find() == snapshot / "model.bin"
    (snapshot / damaged).write_bytes(b"{")
    assert models.whisper("base").find() is None


@pytest.mark.parametrize(
    "name", ["bsae", "./missing", "~nobody-at-all/base", "a/b/c", "x" * 300, "a\0b", "a--b/c."]
)
def test_a_name_that_can_be_no_model_is_a_wrong_call(name):
    with pytest.raises(UsageError, match="is not a speech model"):
        models.whisper(name)


def test_a_voice_is_a_name_or_a_file_with_its_settings(tmp_path):
    assert models.voice("en_GB-cori-high").files[0] == "en/en_GB/cori/high/en_GB-cori-high.onnx"
    assert models.voice("cori") is None
    own = models.voice(str(tmp_path / "own.onnx"))
    (tmp_path / "own.onnx").write_bytes(b"\x08\x08")
    with pytest.raises(UsageError, match=r"own\.onnx\.json"):
        own.download()
    (tmp_path / "own.onnx.json").write_text("{}")
    assert own.require() == tmp_path / "own.onnx"


def test_real_files_with_no_checksum_show_that_they_were_cut_off(tmp_path):
    speech = models.whisper(whisper_model()).require()
    voice = models.voice("en_US-ljspeech-medium").find() or missing("`bnsumd models`")
    for file in (speech, speech.with_name("tokenizer.json"), voice):
        size, copy = file.stat().st_size, Path(shutil.copyfile(file, tmp_path / file.name))
        assert not is_cut_off(copy)
        for length in (size - 2, size // 2, 9, 0):
            os.truncate(copy, length)
            assert is_cut_off(copy)


def test_two_processes_that_want_a_model_fetch_it_once(hub):
    hub.spoil = lambda body: time.sleep(0.2) or body
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(hub.run, [DOWNLOAD] * 2, ["someone/good"] * 2)
    assert first.stdout == second.stdout != ""
    assert sum(path.endswith("model.bin") for path in hub.asked) == 2  # HEAD and GET
