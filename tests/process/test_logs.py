import json
import os
import pty
import subprocess
import sys

SCRIPT = """
import logging, structlog
from bnsumd.process import logs
logs.configure()
try:
    raise OSError("https://me:" + "s3cret@news.test/" + "s3cret.xml failed")
except OSError as error:
    structlog.get_logger().exception("poll failed", source="News", cause=error)
    logging.getLogger("a.library").warning("%s", error)
    logging.error("cannot write data/public/%s/feed.xml", "5ec2e7a0" * 4)
"""


def test_a_pipe_gets_json_with_no_secret_even_from_a_traceback_or_a_library():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stderr
    ours, theirs, own = map(json.loads, log.splitlines())
    assert (ours["event"], ours["level"], ours["source"]) == ("poll failed", "error", "News")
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
