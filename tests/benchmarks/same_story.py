"""Precision and recall of same-story matching on reworded leads, and the time for a crowded day."""

import random
import time
from itertools import combinations
from pathlib import Path

from bnsumd.text.same_story import group_stories
from tests.benchmarks.row import Row, table

LEADS = Path(__file__).parents[1] / "text/leads"


def leads(half):
    """Each as (story, text), where a story is its subject's number and a letter."""
    subjects = (LEADS / f"{half}.txt").read_text().strip().split("\n\n")[1:]
    return [
        ((number, line[0]), line[3:]) for number, lines in enumerate(subjects) for line in lines.splitlines()
    ]


def accuracy(half, together):
    """Precision and recall over every pair: all leads in one edition, or each pair alone."""
    stories, texts = zip(*leads(half), strict=True)
    pairs = list(combinations(range(len(texts)), 2))
    if together:
        found = {pair for group in group_stories(texts, range(len(texts))) for pair in combinations(group, 2)}
    else:
        found = {(a, b) for a, b in pairs if len(group_stories([texts[a], texts[b]], "ab")) == 1}
    true = {(a, b) for a, b in pairs if stories[a] == stories[b]}
    return len(found & true) / len(found), len(found & true) / len(true)


def rows():
    texts = [text for half in ("tuning", "held-out") for _, text in leads(half)]
    dice = random.Random(0)
    day = [f"{text} {dice.choice(texts)}" for text in dice.choices(texts, k=500)]
    began = time.process_time()
    group_stories(day, [index // 8 for index in range(len(day))])
    seconds = time.process_time() - began
    yield Row("grouping 500 leads, from cold", f"{seconds:.2f} s", "planning ≤ 1 s", seconds <= 1)
    for half in ("tuning", "held-out"):
        for together in (True, False):
            precision, recall = accuracy(half, together)
            yield Row(
                f"same story, {half} leads, {'in one edition' if together else 'two at a time'}",
                f"precision {precision:.3f}, recall {recall:.3f}",
                "≥ 0.95, ≥ 0.85",
                precision >= 0.95 and recall >= 0.85,
            )


if __name__ == "__main__":
    print(*table(rows()), sep="\n")
