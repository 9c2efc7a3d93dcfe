"""A podcast on loopback, whose episodes are nonsense in espeak-ng's voices. Each seed says something else."""

import io
import random
import subprocess
import time

import numpy as np
import soundfile

from tests.rigs.http import item, rss
from tests.rigs.require import program

RATE = 22_050
ANCHOR, REPORTERS = "en-gb+f3", ("en-us+m1", "en-gb-scotland+m3", "en-029+m7")
WORDS = """
    the council harbour minister bridge farmers school river budget hospital railway museum workers village
    storm election festival market tunnel doctors island announced closed repaired opposed welcomed delayed
    approved visited measured promised northern early costly public quiet famous yesterday because after near
"""


def speech(seed, voice, sentences):
    chance = random.Random(f"{seed}")
    text = [" ".join(chance.choices(WORDS.split(), k=chance.randint(9, 13))) for _ in range(sentences)]
    markup = "".join(f'{sentence}.<break time="500ms"/> ' for sentence in text)
    spoken = subprocess.check_output([program("espeak-ng"), "-m", "-v", voice, "--stdout", markup])
    return soundfile.read(io.BytesIO(spoken), dtype="int16")[0]


def wav(*parts):
    file = io.BytesIO()
    soundfile.write(file, np.concatenate(parts), RATE, format="WAV")
    return file.getvalue()


def short_item(seed, sentences=3):
    return wav(speech(seed, ANCHOR, sentences))


def show(seed, stories, report_sentences=8):
    """An anchor's lead and a reporter's piece for each story."""
    parts = []
    for story in range(stories):
        reporter = REPORTERS[story % len(REPORTERS)]
        parts += [
            speech((seed, story), ANCHOR, 4),
            speech((seed, story, reporter), reporter, report_sentences),
        ]
    return wav(*parts)


class Podcast:
    def __init__(self, site, name, query=""):
        self._site, self._name, self._query, self.items = site, name, query, []
        url = site.serve(f"/{name}.xml", lambda _: rss(*reversed(self.items), title=name))
        self.source = {"name": name, "feed": url + query}

    def add(self, title, audio, hours_ago=0.0, duration=None):
        """Gives the path of its audio on the site."""
        path = f"/{self._name}/{len(self.items)}.mp3"
        url = self._site.serve(path, audio) + self._query
        self.items.append(item(title, url, time.time() - hours_ago * 3600, path, duration))
        return path
