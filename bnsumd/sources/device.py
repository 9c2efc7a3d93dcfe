"""A sound card, through PortAudio."""

import queue
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from bnsumd.audio.mono import Downmix
from bnsumd.errors import BnsumdError
from bnsumd.sources.capture import PIECE_SECONDS, Piece

BLOCK_SECONDS = 0.1
BLOCKS_AT_ONCE = 10
BUFFER_SECONDS = 60
FULL_WAIT_SECONDS = 2  # a device that plays a file can wait; a card overflows meanwhile, and says so
DRIVER_BUFFER_SECONDS = 0.5
STALL_SECONDS = 5
FULL_SCALE = 32_700  # some converters stop just short of the last step
CLIPPED_SHARE = 0.001


class LostAudioError(BnsumdError):
    """The card works, but part of what it heard never reached us."""


@dataclass(frozen=True, slots=True)
class Device:
    index: int
    name: str
    channels: int
    rate: int


def inputs() -> list[Device]:
    """Lists the input devices afresh.

    No stream may be open, since PortAudio must restart to find new ones.
    """
    portaudio = _portaudio()
    # sounddevice has no public way to restart it, which is why its version is bounded.
    portaudio._terminate()
    portaudio._initialize()
    return [
        Device(index, found["name"], found["max_input_channels"], round(found["default_samplerate"]))
        for index, found in enumerate(portaudio.query_devices())
        if found["max_input_channels"]
    ]


def choose(name: str, among: list[Device]) -> Device:
    """Finds a device by all or part of its name. Card numbers change, so they count only where needed."""
    wanted = name.strip().casefold()
    matches = (
        [each for each in among if each.name.casefold() == wanted][:1]
        or [each for each in among if wanted in each.name.casefold()]
        or [each for each in among if without_number(each.name).casefold() == without_number(wanted)]
    )
    if not matches:
        raise BnsumdError(
            f'no input device is named "{name}", or it is in use; plug it in, or see `bnsumd devices`'
        )
    if len(matches) > 1:
        names = " and ".join(f'"{each.name}"' for each in matches)
        raise BnsumdError(f'"{name}" could mean {names}; write more of the name')
    return matches[0]


def without_number(name: str) -> str:
    return name.partition(" (hw:")[0]


def listen(name: str, stop: Event) -> Generator[Piece, None, None]:
    return capture(choose(name, inputs()), stop)


def capture(
    device: Device, stop: Event, piece_seconds: float = PIECE_SECONDS
) -> Generator[Piece, None, None]:
    buffer, downmix = Buffer(), Downmix()
    with closing(_open(device, buffer)) as stream:
        rate, channels, heard_at = round(stream.samplerate), stream.channels, time.monotonic()
        while True:
            stopping = stop.wait(piece_seconds)
            broken, active = buffer.broken, stream.active  # before draining, so that nothing is left behind
            for data, overflows in buffer.drain():
                frames = np.frombuffer(data, np.int16).reshape(-1, channels)
                clipped = np.count_nonzero((frames >= FULL_SCALE) | (frames <= -FULL_SCALE)) / frames.size
                yield Piece(downmix.push(frames.T, rate), rate, bool(clipped > CLIPPED_SHARE), overflows)
                heard_at = time.monotonic()
            if stopping:
                return
            if broken:
                raise LostAudioError(f'audio from "{device.name}" was lost: the machine did not keep up')
            if not active or time.monotonic() - heard_at > STALL_SECONDS:
                raise BnsumdError(f'"{device.name}" stopped sending; is it unplugged, or its server down?')


class Buffer:
    """Between PortAudio's thread and ours. It takes nothing more after a gap."""

    def __init__(self) -> None:
        self.broken = False
        self._blocks: queue.Queue[tuple[bytes, bool]] = queue.Queue(round(BUFFER_SECONDS / BLOCK_SECONDS))
        self._called_at = 0.0

    def callback(self, data: Any, _frames: int, _time: Any, status: Any) -> None:
        """It only copies, since an exception here would end the capture silently."""
        now = time.monotonic()
        # The driver does not say how much it dropped. A click is better than a story cut in two.
        self.broken |= status.input_overflow and 0 < self._called_at < now - 2 * DRIVER_BUFFER_SECONDS
        self._called_at = now
        try:
            if not self.broken:
                self._blocks.put((bytes(data), status.input_overflow), timeout=FULL_WAIT_SECONDS)
        except queue.Full:
            self.broken = True

    def drain(self) -> Iterator[tuple[bytes, int]]:
        """What is here now, a second at most at a time, each with the driver's overflows in it."""
        for left in range(self._blocks.qsize(), 0, -BLOCKS_AT_ONCE):
            blocks = [self._blocks.get_nowait() for _ in range(min(left, BLOCKS_AT_ONCE))]
            yield b"".join(data for data, _ in blocks), sum(overflow for _, overflow in blocks)


def _open(device: Device, buffer: Buffer) -> Any:
    """Opens a card at its own rate, and in stereo if it can, since either channel may be the silent one."""
    portaudio = _portaudio()
    try:
        stream = portaudio.RawInputStream(
            device=device.index,
            samplerate=device.rate,
            channels=min(device.channels, 2),
            dtype="int16",
            blocksize=round(device.rate * BLOCK_SECONDS),
            latency=DRIVER_BUFFER_SECONDS,
            callback=buffer.callback,
        )
        stream.start()
    except portaudio.PortAudioError as error:
        raise BnsumdError(f'cannot open "{device.name}": {error.args[0]}; is it in use?') from error
    return stream


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise BnsumdError("sound cards need PortAudio; on Debian, install libportaudio2") from error
    return sounddevice
