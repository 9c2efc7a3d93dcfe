"""The summarize command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from bnsumd.cli.main import app
from bnsumd.transcripts.transcribe import DEFAULT_MODEL


class OptionalModel(TyperCommand):
    """Lets `--transcribe` stand with or without a model, which Typer cannot express."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        mended = list(args)
        for index, (word, following) in enumerate(zip(args, [*args[1:], "-"], strict=False)):
            if word == "--":
                break
            # A model is a name or a folder, so a file that follows is a recording.
            if word == "--transcribe" and (following.startswith("-") or Path(following).is_file()):
                mended[index] = f"--transcribe={DEFAULT_MODEL}"
        return super().parse_args(ctx, mended)


def _output(*names: str, help: str) -> Any:
    return typer.Option(
        *names, metavar="OUT", help=help, rich_help_panel="Output (a folder, for several files)"
    )


@app.command(cls=OptionalModel)
def summarize(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Recordings: audio or video.")],
    output: Annotated[
        str | None, _output("-o", "--output", help="The audio. Default: NAME.summary.mp3 and .json, here.")
    ] = None,
    json: Annotated[str | None, _output("--json", help="Turns, stories and clips; - prints them.")] = None,
    plot: Annotated[str | None, _output("--plot", help="A timeline, as PNG, SVG or PDF.")] = None,
    rttm: Annotated[str | None, _output("--rttm", help="Turns as RTTM.")] = None,
    labels: Annotated[str | None, _output("--labels", help="Turns and clips as Audacity labels.")] = None,
    explain: Annotated[
        str | None, _output("--explain", help="Why each story was or was not found; - prints it.")
    ] = None,
    ratio: Annotated[float | None, typer.Option(help="The share to keep. Default: 0.15.")] = None,
    minutes: Annotated[float | None, typer.Option(help="The length to keep, instead of a share.")] = None,
    method: Annotated[str, typer.Option(help="anchor, paper, learned, prosodic, mead or first.")] = "anchor",
    anchors: Annotated[int | None, typer.Option(help="How many anchors. Default: found unaided.")] = None,
    transcribe: Annotated[
        str | None,
        typer.Option(
            metavar="[MODEL]",
            help="Use Whisper: a model's name or folder. Default: a size to suit the language.",
        ),
    ] = None,
    language: Annotated[str | None, typer.Option(help="For Whisper, such as es. Default: detected.")] = None,
    weights: Annotated[Path | None, typer.Option(help="A model from `bnsumd train`.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Files at a time. Default: one a core.")] = None,
    config: Annotated[Path | None, typer.Option(hidden=True)] = None,  # every command takes it
) -> None:
    """Summarize recordings once. Needs no configuration and keeps no state."""
    from bnsumd.cli.batch import destinations, run_all
    from bnsumd.summary.api import check

    named = {
        "audio": output,
        "json": json,
        "plot": plot,
        "rttm": rttm,
        "labels": labels,
        "explanation": explain,
    }
    options: dict[str, Any] = {
        "ratio": ratio,
        "minutes": minutes,
        "method": method.lower(),
        "anchors": anchors,
    }
    options |= {"transcribe": transcribe, "language": language, "weights": weights}
    work = destinations(files, named)
    check(**options)
    if not run_all(work, options, jobs):
        raise typer.Exit(1)
