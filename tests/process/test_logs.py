import json
import os
import pty
import subprocess
import sys

SCRIPT = """
import logging
from bnsumd import log
from bnsumd.process import logs
logs.configure()
try:
    raise OSError("https://me:" + "s3cret@news.test/" + "s3cret.xml failed")
except OSError as error:
    log.exception("poll failed", source="News", name="100%s", cause=error)
    logging.getLogger("a.library").warning("%s", error)
    logging.error("cannot write data/public/%s/feed.xml", "5ec2e7a0" * 4)
"""


def test_a_pipe_gets_json_with_no_secret_even_from_a_traceback_or_a_library():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stderr
    ours, theirs, own = map(json.loads, log.splitlines())
    assert (ours["event"], ours["level"], ours["source"]) == ("poll failed", "error", "News")
    assert ours["name"] == "100%s"
    assert theirs["event"] == ours["cause"] == "https://news.test/… failed"
    assert "Traceback" in ours["exception"]
    assert own["event"] == "cannot write data/public/…/feed.xml"
    assert "s3cret" not in log


def test_a_terminal_gets_readable_lines():
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb") as shown:
        subprocess.run([sys.executable, "-c", SCRIPT], stderr=terminal, check=True)
        first = shown.readline().decode()
        os.close(terminal)
    assert "poll failed" in first
    assert "https://news.test/…" in first
    assert "{" not in first


def test_without_the_daemon_only_warnings_are_shown_and_never_on_standard_output():
    script = "from bnsumd import log; log.info('polled', new=1); log.warning('50% of a.mp3 is damaged')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("", "50% of a.mp3 is damaged\n")
