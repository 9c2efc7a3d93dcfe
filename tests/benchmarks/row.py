"""One line of the benchmark table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool | None = None  # None where there is no target, or nothing could be measured


def table(rows):
    """The lines of a Markdown table, each as soon as its row is measured."""
    yield "| what | measured | target | met |"
    yield "|---|---|---|---|"
    for row in rows:
        met = {True: "yes", False: "**no**", None: ""}[row.met]
        yield f"| {row.what} | {row.measured} | {row.target} | {met} |"
