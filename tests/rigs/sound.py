"""A real PortAudio input: a PulseAudio server of our own, whose null sink ALSA shows as a device."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests.rigs.radio import ffmpeg
from tests.rigs.require import program

DEVICE = "radio"


class SoundServer:
    """Within its `with`, this process and its children see the device whenever the server is started."""

    def __init__(self, rate=44100, channels=2):
        self._sink = f"module-null-sink sink_name=radio rate={rate} channels={channels} norewinds=1"
        self._folder = Path(tempfile.mkdtemp())  # a socket's path must be short
        self._socket = self._folder / "sock"
        self._players = []
        self.server = None
        (self._folder / "asound.conf").write_text(f'pcm.{DEVICE} {{ type pulse; device "radio.monitor" }}\n')
        env = {
            "ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{self._folder}/asound.conf",
            "PULSE_RUNTIME_PATH": str(self._folder),
            "PULSE_STATE_PATH": str(self._folder),
            "PULSE_COOKIE": str(self._folder / "cookie"),
            "PULSE_SERVER": f"unix:{self._socket}",
        }
        self._environment = mock.patch.dict(os.environ, env)

    def __enter__(self):
        self._environment.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._environment.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self.server = self._run(
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--disable-shm", "--realtime=no", "--high-priority=no", "-L", self._sink),
            *("-L", f"module-native-protocol-unix socket={self._socket} auth-anonymous=1"),
        )
        while not self._socket.exists():
            assert self.server.poll() is None, "PulseAudio did not start"
            time.sleep(0.05)
        return self

    def play(self, wav):
        self._players.append(self._run("paplay", "-d", "radio", str(wav)))
        return self._players[-1]

    def stop(self):
        for process in filter(None, [self.server, *self._players]):
            process.kill()
            process.wait()
        self._socket.unlink(missing_ok=True)

    def _run(self, name, *arguments):
        env = os.environ | {"HOME": str(self._folder)}
        return subprocess.Popen([program(name), *arguments], env=env, stderr=subprocess.DEVNULL)


def file_device(folder, audio):
    """The environment in which the device plays `audio`, and then silence, as fast as it is read."""
    raw = folder / "audio.raw"
    subprocess.run(
        ffmpeg("-i", audio, "-af", "apad=pad_dur=2", "-ar", 44100, "-ac", 2, "-f", "s16le", raw), check=True
    )
    plugin = f'type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{raw}"; format "raw"'
    (folder / "asound.conf").write_text(f"pcm.{DEVICE} {{ {plugin} }}\n")
    return {"ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{folder}/asound.conf"}
