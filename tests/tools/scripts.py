"""Invented news as text, and timed sentences as subtitles."""

from pathlib import Path


def stories():
    """Each story as its sentences, with whether each belongs in a summary."""
    paragraphs = Path(__file__).with_name("invented_news.txt").read_text().strip().split("\n\n")[1:]
    return [
        [(line.removeprefix("* "), line[0] == "*") for line in story.splitlines()] for story in paragraphs
    ]


def srt(sentences, shift=0.0):
    def clock(seconds):
        minutes, milliseconds = divmod(round((seconds + shift) * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"

    return "".join(
        f"{number}\n{clock(one['start'])} --> {clock(one['end'])}\n{one['text']}\n\n"
        for number, one in enumerate(sentences, 1)
    )
