"""Sources whose episodes share adverts, jingles and stories, assembled from recorded voices and music."""

import json
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from bnsumd.audio.decode import blocks
from bnsumd.span import RATE, Span, samples

SQUEEZE = "acompressor=threshold=0.05:ratio=4:makeup=2"
ENCODINGS = (
    ("mp3", "-ar 44100 -b:a 96k"),
    ("mp3", f"-af {SQUEEZE} -ar 22050 -b:a 32k"),
    ("m4a", "-af bass=g=6,treble=g=-4 -c:a aac -ar 32000 -b:a 40k"),
    ("opus", "-af volume=-9dB -b:a 16k -compression_level 2"),
    ("mp3", f"-af highpass=200,lowpass=4500,{SQUEEZE} -ar 16000 -b:a 24k"),
)


@dataclass(frozen=True, eq=False)
class Part:
    """The same object in two episodes is a repeat."""

    kind: str  # story, jingle, or the kind of advert
    audio: np.ndarray


@dataclass
class Episode:
    parts: list[Part]
    spans: list[Span] = field(default_factory=list)


@cache
def _load(path):
    return np.concatenate(list(blocks(path)))


def _level(audio, db):
    return audio * (10 ** (db / 20) / np.sqrt(np.mean(audio**2)))


class Studio:
    """Gives out each utterance once, so that whatever is not deliberately repeated is fresh."""

    def __init__(self, shared: Path, seed: int, half: int):
        self.random = np.random.default_rng(seed)
        self._folder = shared / "voices"
        self._lines = json.loads((self._folder / "index.json").read_text())
        self._voices = [str(name) for name in self.random.permutation(sorted(self._lines)[half::2])]
        self._tracks = sorted((shared / "music").glob("*.ogg"))

    def hire(self):
        return self._voices.pop()

    def guest(self):
        self._voices.insert(0, self._voices.pop())
        return self._voices[0]

    def gap(self, shortest, longest):
        return np.zeros(samples(self.random.uniform(shortest, longest)))

    def tune(self, seconds):
        track = _load(self._tracks[self.random.integers(len(self._tracks))])
        start = self.random.integers(len(track) - samples(seconds + 3))
        return _level(track[start : start + samples(seconds)], -22)

    def say(self, voice, seconds, bed=None):
        audio, pieces = _load(self._folder / f"{voice}.opus"), []
        while (left := samples(seconds) - sum(map(len, pieces))) > samples(2):
            line = next(
                (each for each in self._lines[voice] if each["end"] - each["start"] < left + samples(4)), None
            )
            if line is None:
                break
            self._lines[voice].remove(line)
            pieces += [_level(audio[line["start"] : line["end"]], -22), self.gap(0.15, 0.4)]
        if not pieces:
            line = min(self._lines[voice], key=lambda each: each["end"] - each["start"])
            self._lines[voice].remove(line)
            pieces = [_level(audio[line["start"] : line["end"]], -22), self.gap(0.15, 0.4)]
        words = np.concatenate(pieces[:-1])
        if bed is None:
            return words
        return words + np.resize(bed, len(words)) * 10 ** (-self.random.uniform(7, 15) / 20)

    def story(self, anchor, bed=None, read=False):
        lead = self.say(anchor, self.random.uniform(11, 16), bed)
        report = [] if read else [self.gap(0.2, 0.5), self.say(self.guest(), self.random.uniform(18, 26))]
        return Part("story", np.concatenate([lead, *report, self.gap(0.6, 1)]))

    def advert(self, kind, voice, music):
        return Part(kind, self.say(voice, self.random.uniform(14, 24), self.tune(30) if music else None))

    def jingle(self, seconds):
        return Part("jingle", self.tune(seconds))

    def write(self, episode, stem: Path, encoding):
        pieces = []
        for part in episode.parts:
            pieces.append(self.gap(0.1, 0.5))
            start = sum(map(len, pieces))
            pieces.append(part.audio * 10 ** (self.random.uniform(-2, 2) / 20))
            episode.spans.append(Span(start, start + len(part.audio)))
        audio = np.concatenate(pieces)
        audio += _level(self.random.standard_normal(len(audio)), -62)
        suffix, options = ENCODINGS[encoding % len(ENCODINGS)]
        path = stem.with_suffix(f".{suffix}")
        if not path.exists():
            command = f"ffmpeg -v error -f f32le -ar {RATE} -i - {options}".split()
            subprocess.run([*command, path], input=audio.astype("f4").tobytes(), check=True)
        return path


def magazine(studio, count):
    """Adverts of every kind between stories, half of which are read over one and the same music."""
    anchor, bed, theme = studio.hire(), studio.tune(30), studio.jingle(5)
    opener = studio.advert("another voice, over music", studio.hire(), music=True)
    breaks = [
        studio.advert("the anchor, dry", anchor, music=False),
        studio.advert("the anchor, over music", anchor, music=True),
    ]
    for _ in range(count):
        parts = [studio.story(anchor, bed if i % 2 else None) for i in range(4)]
        for advert in breaks:
            parts.insert(studio.random.integers(1, len(parts)), advert)
        yield Episode([opener, theme, *parts, theme])


def items(studio, count, music):
    """One story by one voice, behind an advert that would pass for its opening."""
    reader, jingle = studio.hire(), studio.jingle(3)
    opener = studio.advert(f"opens an item, {'over music' if music else 'dry'}", studio.hire(), music)
    for _ in range(count):
        story = Part("story", studio.say(reader, studio.random.uniform(30, 45)))
        yield Episode([opener, story, jingle] if music else [opener, jingle, story])


def bulletins(studio, count):
    """Each carries the one before's last story again, and a sponsor's message that the anchor reads."""
    anchor, sting = studio.hire(), studio.jingle(2.5)
    sponsor = studio.advert("the anchor, opening", anchor, music=False)
    kept = studio.story(anchor)
    for _ in range(count):
        again, kept = kept, studio.story(anchor)
        yield Episode([sponsor, sting, studio.story(anchor), again, studio.story(anchor), sting, kept])


def sources(studio, count):
    # Each generator hires its regular voices at its first step, before they can be anybody's guest.
    makers = {
        "items-dry": items(studio, count, music=False),
        "items-music": items(studio, count, music=True),
        "magazine": magazine(studio, count),
        "bulletins": bulletins(studio, count),
    }
    return dict(zip(makers, zip(*zip(*makers.values(), strict=True), strict=True), strict=True))
