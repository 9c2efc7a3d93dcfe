"""The one streaming listener, for files, downloads, streams and sound cards alike."""

from bnsumd.listening.features import HOP, Floats
from bnsumd.listening.frames import ENERGY, MUSIC, PITCH, TALK, VOICE, FrameStream
from bnsumd.listening.phrases import Phrase, PhraseCutter
from bnsumd.listening.segment import Segment, VoiceBook, pack
from bnsumd.listening.voices import Voices
from bnsumd.span import Span


class Listener:
    """Takes mono samples at 16 kHz in blocks of any size. A segment comes out within a minute of its end."""

    def __init__(self) -> None:
        self._frames, self._cutter, self._voices = FrameStream(), PhraseCutter(), Voices()

    def push(self, block: Floats) -> list[Segment]:
        return [self._segment(one) for table in self._frames.push(block) for one in self._cutter.push(table)]

    def finish(self) -> list[Segment]:
        phrases = [one for table in self._frames.finish() for one in self._cutter.push(table)]
        return [self._segment(one) for one in phrases + self._cutter.finish()]

    def voices(self) -> VoiceBook:
        return {}

    def _segment(self, phrase: Phrase) -> Segment:
        span, frames = Span(phrase.start * HOP, phrase.end * HOP), phrase.frames
        if phrase.is_music:
            return Segment(span, None)
        print = (frames[:, TALK] > 0.5) @ frames[:, VOICE] / 50
        bed, talk = float(frames[:, MUSIC].mean()), float(frames[:, TALK].mean())
        contours = pack(frames[:, [PITCH, ENERGY]])
        return Segment(span, self._voices.assign(print), phrase.change, bed, talk, pack(print), contours)
