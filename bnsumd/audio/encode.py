"""Writes mono audio with tags and chapters. MP3 has a constant bit rate, as chapters drift in any other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.audio.frame import AudioFrame

from bnsumd.audio.mono import Samples


@dataclass(frozen=True, slots=True)
class Encoding:
    container: str
    codec: str
    rate: int
    kilobits: int = 0
    samples: str = "fltp"  # the format that the codec takes


# LAME's default quality takes twice as long, which speech does not repay.
CODEC_OPTIONS = {"libmp3lame": {"compression_level": "7"}}
CODEC_LOSS = {"libmp3lame": 0.45}  # dB: at these bit rates LAME turns its input down by 5%
FRAME = 1 << 16


def write_audio(
    path: Path,
    audio: Iterable[Samples],
    encoding: Encoding,
    tags: Mapping[str, str],
    chapters: Sequence[tuple[float, float, str]],
) -> None:
    """Each chapter is a start and an end in seconds, and a title."""
    gain = 10 ** (CODEC_LOSS.get(encoding.codec, 0) / 20)
    with av.open(
        f"file:{path}", "w", encoding.container, container_options={"id3v2_version": "3"}
    ) as container:
        container.metadata.update(tags)
        container.set_chapters(
            [
                {
                    "id": number,
                    "start": round(start * 1000),
                    "end": round(end * 1000),
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": title},
                }
                for number, (start, end, title) in enumerate(chapters)
            ]
        )
        options = dict(CODEC_OPTIONS.get(encoding.codec, {}))
        stream = container.add_stream(
            encoding.codec, encoding.rate, options, layout="mono", format=encoding.samples
        )
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = encoding.kilobits * 1000
        written = 0
        for block in audio:
            for first in range(0, len(block), FRAME):
                samples = block[None, first : first + FRAME] * gain
                frame = AudioFrame.from_ndarray(samples, "fltp", "mono")
                frame.sample_rate, frame.pts = encoding.rate, written
                written += frame.samples
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
