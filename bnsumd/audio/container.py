"""Opens a recording by its content alone, and only as what a recording can be."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard

from bnsumd.errors import BnsumdError

# No playlists and no protocols: a downloaded file must not be able to name another file or an address.
FORMATS = "mp3,aac,loas,mov,ogg,flac,wav,w64,aiff,caf,au,matroska,mpegts,mpeg,avi,flv,asf,ac3,eac3"
OPTIONS = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
# Each packet costs a trip through Python, so they are large, and one is enough to probe the codec.
WAV_OPTIONS = OPTIONS | {"max_size": str(1 << 17), "max_probe_packets": "1"}
READ_SIZE = 1 << 17
RATES, MOST_CHANNELS = range(4000, 768_001), 64  # beyond these, a second of sound could fill the memory


class NotAudioError(BnsumdError):
    """The file cannot be used as a recording, and trying again will not help."""


@contextmanager
def open_recording(path: Path) -> Iterator[tuple[InputContainer, int]]:
    """The container, with only its sound track switched on, and the file's descriptor."""
    # By descriptor, so that FFmpeg sees no name: it would trust the extension, or find a protocol in it.
    with open(_descriptor(path), "rb", buffering=0) as file:
        head = os.pread(file.fileno(), 512, 0)
        options = WAV_OPTIONS if head[8:12] == b"WAVE" else OPTIONS
        try:
            container = av.open(
                file, "r", container_options=options, metadata_errors="ignore", buffer_size=READ_SIZE
            )
        except (av.FFmpegError, OSError) as error:
            raise NotAudioError(f"{path.name} {_diagnosis(head)}") from error
        with container:
            sound = container.streams.best("audio")
            if sound is None or sound.codec_context is None:
                raise NotAudioError(f"{path.name} has no sound track that can be decoded")
            if isinstance(sound, av.AudioStream) and sound.rate:
                check_shape(path, sound.rate, sound.channels)
            for stream in container.streams:
                if stream.index != sound.index:
                    stream.discard = Discard.all
            try:
                yield container, file.fileno()
            except av.error.PatchWelcomeError as error:
                raise NotAudioError(
                    f"{path.name} changes its format part-way: split or convert it"
                ) from error
            except av.FFmpegError as error:
                raise NotAudioError(f"{path.name} cannot be decoded: {error.strerror}") from error


def check_shape(path: Path, rate: int, channels: int = 1) -> None:
    if rate not in RATES or channels > MOST_CHANNELS:
        claim = f"{channels} channels" if rate in RATES else f"{rate} samples a second"
        raise NotAudioError(f"{path.name} claims {claim}, which cannot be right")


def _descriptor(path: Path) -> int:
    if not path.is_file():
        raise BnsumdError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    return os.open(path, os.O_RDONLY)


def _diagnosis(head: bytes) -> str:
    text = head.lower().lstrip(b"\xef\xbb\xbf \t\r\n")
    if not head:
        return "is empty"
    if text.startswith(b"<") and (b"<rss" in text or b"<feed" in text):
        return "is a feed, not audio: follow it with `bnsumd add`"
    if text.startswith(b"<"):
        return "is a web page (HTML), not audio: an error or a login page was probably saved in its place"
    if text.startswith((b"#extm3u", b"[playlist]", b"ffconcat", b"http://", b"https://")):
        return "is a playlist, not audio: follow a live stream with `bnsumd add`"
    if head[4:8] == b"ftyp":
        return "is an MP4 file that is cut off before its index: fetch it again"
    return "is not audio, or is too damaged to read (MP3, AAC, M4A, Ogg, Opus, FLAC, WAV and video all work)"
