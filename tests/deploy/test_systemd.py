import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rigs.require import program

UNITS = Path(__file__).parents[2] / "systemd"


def staged(folder, unit, drop_in=None):
    """`verify` wants the program to exist, so the copy names the one under test."""
    ours = Path(sys.executable).with_name("bnsumd")
    path = folder / "bnsumd.service"
    path.write_text(re.sub(r"(?m)^ExecStart=\S+", f"ExecStart={ours}", (UNITS / unit).read_text()))
    if drop_in:
        (folder / "bnsumd.service.d").mkdir()
        (folder / "bnsumd.service.d" / drop_in).write_text((UNITS / drop_in).read_text())
    return path


def analyze(*arguments):
    return subprocess.run([program("systemd-analyze"), *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    "files", [["bnsumd.service"], ["bnsumd.service", "sound-card.conf"], ["user/bnsumd.service"]]
)
def test_the_units_verify_cleanly(tmp_path, files):
    result = analyze("verify", "--recursive-errors=no", staged(tmp_path, *files))
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@pytest.mark.parametrize("drop_in", [None, "sound-card.conf"])
def test_the_system_unit_is_hardened(tmp_path, drop_in):
    result = analyze(
        "security", "--offline=true", "--threshold=20", staged(tmp_path, "bnsumd.service", drop_in)
    )
    assert result.returncode == 0, result.stdout
    assert ("char-alsa" in result.stdout) == bool(drop_in)
