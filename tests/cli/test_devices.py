import os
import subprocess

from tests.rigs.daemon import BNSUMD
from tests.rigs.radio import ffmpeg
from tests.rigs.sound import DEVICE, file_device


def devices(environment, *arguments):
    command = [*BNSUMD, "devices", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_devices_are_listed_with_their_levels(tmp_path):
    subprocess.run(
        ffmpeg("-f", "lavfi", "-i", "sine=duration=3", "-ac", 2, tmp_path / "tone.wav"), check=True
    )
    environment = file_device(tmp_path, tmp_path / "tone.wav")
    (line,) = [line for line in devices(environment).stdout.splitlines() if line.startswith(DEVICE)]
    assert line.endswith(f"[{'#' * 18:30}] -24 dBFS")
    unknown = devices(environment, "tuner")
    assert (unknown.returncode, 'no input device is named "tuner"' in unknown.stderr) == (1, True)


def test_without_portaudio_the_package_is_named(tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    result = devices({"PYTHONPATH": str(tmp_path)})
    assert (result.returncode, "install libportaudio2" in result.stderr) == (1, True)
