"""Models arrive in the background from a stand-in for the hub; after that nobody else is contacted."""

import hashlib
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from bnsumd import models, sample
from bnsumd.config import Config, Digest
from bnsumd.daemon import models as downloading
from bnsumd.daemon.context import Context
from bnsumd.daemon.inputs import AnalysisQueue, WordsQueue
from bnsumd.daemon.worker import Worker
from bnsumd.edition.phrases import voice_for
from bnsumd.language.encoder import DEFAULT
from bnsumd.store import recordings, status
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.history import add_recording, enrol
from tests.rigs.http import Site
from tests.rigs.namespaces import inside, namespace
from tests.rigs.podcast import Podcast
from tests.rigs.require import missing, program
from tests.rigs.spoken import text_encoder, whisper_model

HEARD = "SELECT transcript ->> 'language', transcript ->> 'model' FROM analyses"


class Hub(BaseHTTPRequestHandler):
    """Has every file, and its path for content. It also takes a webhook's messages."""

    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("ETag", f'"{hashlib.sha1(self.path.encode()).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", len(self.path))
        self.end_headers()

    def do_GET(self):
        self.server.served.append(self.path)
        self.do_HEAD()
        self.wfile.write(self.path.encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass


def start_hub():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.status, server.served, server.url = 200, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with start_hub() as server:
        # First, as the library reads the environment once, at its import.
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.shutdown()


def test_words_wait_for_a_model_that_is_fetched_once_and_status_says_why(box, news, hub, monkeypatch):
    box.configure([news.source], transcription={"enabled": True, "model": "a/b"}, digest={"announce": True})
    with box.home.open() as db:
        context = Context(box.config, box.home, enrol(db, box.config))
        recordings.update(db, add_recording(box.home, db, 1, time.time()), words="wanted")
        downloads, words = downloading.Downloads(context), WordsQueue(context)
        hub.status = 403
        while downloads.step():
            pass
        report = status.report(box.config, db, time.time())
        assert "cannot download the speech model a/b" in report.by_ear and "keeps trying" in report.no_voice
        assert not report.degraded and words.due(db) is None

        hub.status, hub.served = 200, []
        assert not downloads.step()
        monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 31)
        while downloads.step():
            pass
        report = status.report(box.config, db, time.time())
        assert (report.by_ear, report.no_voice, words.due(db).id) == (None, None, 1)
        assert not downloading.Downloads(context).step()
    weights = [path for path in hub.served if path.endswith((".bin", ".onnx"))]
    assert len(weights) == len(set(weights)) == 2


@pytest.mark.parametrize(("status", "expected"), [(200, "tried"), (403, "not tried")])
def test_a_first_edition_waits_for_a_model_that_is_coming(box, news, hub, monkeypatch, status, expected):
    """The stand-in's files are no real model, so the transcription fails once it is tried."""
    box.configure([news.source], transcription={"enabled": True, "model": "a/b", "meaning_model": False})
    news.add("Evening", sample.EVENING.read_bytes())
    hub.status, serve = status, Hub.do_GET

    def only_after_the_analysis(handler):
        wait_for(lambda: box.events("analysed"))
        time.sleep(0.3)
        serve(handler)

    monkeypatch.setattr(Hub, "do_GET", only_after_the_analysis)
    with box.running():
        wait_for(lambda: box.events("published"))
    before = box.log.partition('"published"')[0]
    assert ("tried" if "transcription failed" in before else "not tried") == expected


@pytest.mark.parametrize(
    ("transcription", "sources", "names"),
    [
        ({}, [{}], [DEFAULT, "base"]),
        ({}, [{"language": "de-AT"}, {"language": "ja"}], [DEFAULT, "small"]),
        ({}, [{"language": "es"}, {"language": "fr"}, {"language": "en"}], [DEFAULT, "base", "small"]),
        ({"model": "tiny", "meaning_model": False}, [{"language": "de"}], ["tiny"]),
        ({"enabled": False}, [{}], [DEFAULT]),
        ({"enabled": False, "meaning_model": models.FORMER_ENCODER}, [{}], [DEFAULT]),
        ({"enabled": False, "meaning_model": "Xenova/bge-small-en"}, [{}], []),
    ],
)
def test_which_models_are_wanted(transcription, sources, names):
    sources = [{"name": f"{at}", "folder": f"/{at}"} | keys for at, keys in enumerate(sources)]
    config = Config(source=sources, transcription=transcription, digest={"announce": False})
    assert [model.name for model in downloading.wanted(config)] == names
    assert bool(downloading.meaning_notice(config)) == ("Xenova" in str(transcription))


def test_the_usual_size_stands_in_until_the_larger_has_come(tmp_path, request):
    usual, larger = (models.whisper(whisper_model(size)).require().parent for size in ("base", "small"))
    hub = request.getfixturevalue("hub")
    (own := tmp_path / "cache/bnsumd").mkdir(parents=True)
    (own / "openai--whisper-base").symlink_to(usual)
    (tmp_path / "in").mkdir()
    news = "Guten Abend. Die Regierung hat heute ein neues Gesetz beschlossen. Es gilt ab dem nächsten Jahr."
    subprocess.run([program("espeak-ng"), "-v", "de", "-w", tmp_path / "in/news.wav", news], check=True)
    home = Installation(tmp_path, [{"name": "Town", "folder": "in"}], transcription={"enabled": True})
    with home.home.open() as db:
        context = Context(home.config, home.home, enrol(db, home.config))
        path = shutil.copy(tmp_path / "in/news.wav", home.home.root)
        recordings.add(db, 1, "stored", title="News", aired_at=time.time(), now=time.time(), path=path)
    queues, downloads = [AnalysisQueue(context), WordsQueue(context)], downloading.Downloads(context)

    def heard():
        for queue in queues:
            queue.worker = Worker(niceness=0, patience=120)
            while queue.step():
                pass
        return [tuple(row) for row in home.query(HEARD)]

    hub.status = 403
    assert heard() == [("de", "base")]
    assert downloads.step() and not downloads.step()  # it asks for the larger size, in vain
    assert heard() == [("de", "base")]
    (own / "openai--whisper-small").symlink_to(larger)
    assert not downloads.step()
    assert heard() == [("de", "small")]
    assert not downloads.step() and not queues[1].step()


def test_a_warm_daemon_contacts_nothing_but_its_sources_and_its_webhook(tmp_path):
    if not (voice_for(Digest()).find() and text_encoder()):
        missing("`bnsumd models`")
    day = f"import {__name__} as test; test.warm_day({str(tmp_path)!r}, {whisper_model()!r})"
    with namespace("net") as machine:
        inside(machine, program("ip"), "link", "set", "lo", "up")
        answered = int(inside(machine, sys.executable, "-c", day))
        lines = [line.split() for line in Path(f"/proc/{machine.pid}/net/snmp").read_text().splitlines()]
        sixes = dict(map(str.split, Path(f"/proc/{machine.pid}/net/snmp6").read_text().splitlines()))
    pairs = zip(lines[::2], lines[1::2], strict=True)
    counts = {names[0] + name: count for names, row in pairs for name, count in zip(names, row, strict=True)}
    # With only loopback there, a name lookup or a connection to anyone else shows in one of these.
    assert (counts["Ip:OutNoRoutes"], sixes["Ip6OutNoRoutes"], counts["Udp:OutDatagrams"]) == ("0", "0", "0")
    assert int(counts["Tcp:ActiveOpens"]) == answered >= 3


def warm_day(folder, model):
    """In the namespace. Prints how many connections the source and the webhook took."""
    with Site() as site, start_hub() as webhook:
        news = Podcast(site, "news")
        news.add("Evening", sample.EVENING.read_bytes())
        box = Installation(
            folder,
            [news.source | {"language": "en"}],
            digest={"announce": True},
            transcription={"enabled": True, "model": model},
            notify={"webhook": webhook.url},
        )
        with box.running({"ORT_DISABLE_TELEMETRY": ""}):
            wait_for(lambda: webhook.served)
        assert box.query(
            "SELECT 1 FROM stories JOIN fates ON story_id = id WHERE fate = 'chosen' AND meaning != ''"
        )
        assert list((box.home.private / "announcements").iterdir())
        print(len(site.requests) + len(webhook.served))
