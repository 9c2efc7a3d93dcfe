"""`train` and `evaluate`, on the two sample shows."""

import json
import shutil
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import bnsumd.cli.research
from bnsumd import sample
from bnsumd.analysis import METHODS
from bnsumd.cli.main import app
from bnsumd.papers.evaluation import experiments as training
from bnsumd.papers.evaluation.labels import pair
from bnsumd.span import Span
from bnsumd.stories.export import audacity_labels
from tests.tools.scripts import srt


@pytest.fixture(autouse=True)
def shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (sample.MORNING, sample.EVENING):
        truth = json.loads(path.with_suffix(".json").read_text())
        shutil.copy(path, tmp_path)
        leads = [(Span.from_seconds(story["start"], story["lead_end"]), "keep") for story in truth["stories"]]
        (tmp_path / f"{path.stem}.txt").write_text(audacity_labels(leads))
        (tmp_path / f"{path.stem}.srt").write_text(srt(truth["sentences"]))


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def figures(*arguments):
    return json.loads(run("evaluate", *arguments, "--json"))


def test_every_experiment_with_cross_validation():
    tables = figures(".", "--folds", "2", "--sweep", "--compare", "--ratio", "0.3")
    methods = tables["methods"]
    assert tuple(methods) == METHODS and len(tables["groups"]) == 15 and len(tables["sweep"]) == 36
    assert list(tables["classifiers"]) == ["Bayesian network", "decision tree", "SVM"]
    for figure in (
        "precision",
        "recall",
        "f",
        "auc",
        "rouge-1",
        "rouge-4",
        "rouge-l",
        "rouge-s",
        "rouge-su4",
    ):
        best = methods["anchor"][figure]
        assert best["low"] <= best["mean"] <= best["high"] and best["mean"] > methods["first"][figure]["mean"]
    assert tables["sweep"]["anchor 5%"]["recall"]["mean"] < tables["sweep"]["anchor 30%"]["recall"]["mean"]


def test_a_trained_model_is_data_that_summarize_uses(tmp_path):
    for name in ("morning", "evening"):  # someone who wants the reports rather than the leads
        turns = json.loads((sample.FOLDER / f"{name}.json").read_text())["turns"]
        (tmp_path / f"{name}.txt").unlink()
        (tmp_path / f"{name}.json").write_text(json.dumps([turn for turn in turns if not turn["anchor"]]))
    assert "Fitted on 2 recordings" in run("train", ".", "-o", "mine.json")
    assert json.loads((tmp_path / "mine.json").read_text())["with_words"]["nodes"]
    shipped, own = (
        figures(".", "--method", "learned", *more)["methods"] for more in ((), ("--weights", "mine.json"))
    )
    assert own["learned"]["auc"]["mean"] > 0.85 > shipped["learned"]["auc"]["mean"]
    assert bnsumd.summarize("evening.mp3", method="learned", weights="mine.json").clips


def test_several_references_and_one_in_its_own_words(tmp_path):
    alone = figures("evening.mp3", "--method", "anchor")["methods"]["anchor"]
    (tmp_path / "evening.bo.txt").write_text("17.8\t37.4\tkeep\n")
    (tmp_path / "evening.li.json").write_text('{"text": "Nothing happened. Truly."}')
    three = figures("evening.mp3", "--method", "anchor")["methods"]["anchor"]
    assert three["f"]["mean"] == pytest.approx(alone["f"]["mean"] / 2)
    assert 0 < three["rouge-2"]["mean"] < alone["rouge-2"]["mean"]


def test_rouge_counts_overlapping_marks_once_and_dropped_ones_never(tmp_path):
    plain = figures("evening.mp3", "--method", "first")
    labels = tmp_path / "evening.txt"
    labels.write_text(labels.read_text() * 2 + "20\t37\tkeep\n20\t37\tdrop\n")
    assert figures("evening.mp3", "--method", "first") == plain


def test_a_recording_does_not_take_the_labels_of_one_with_a_longer_name(tmp_path):
    for name in ("evening.2.mp3", "evening.2.txt", "evening.bo.txt"):
        (tmp_path / name).touch()
    labels = {path.name: [file.name for file in files] for path, files in pair([tmp_path]).items()}
    assert labels["evening.mp3"] == ["evening.bo.txt", "evening.txt"]
    assert labels["evening.2.mp3"] == ["evening.2.txt"]


@pytest.mark.parametrize("option", ["--rttm", "--labels"])
def test_exported_turns_score_no_errors(option):
    name = {"--rttm": "turns.rttm", "--labels": "turns.txt"}[option]
    run("summarize", "evening.mp3", option, name)
    errors = figures("evening.mp3", name, "--method", "anchor")["turns"]["anchor"]
    assert len(errors) == 5 and all(error["mean"] == 0 for error in errors.values())
    assert "| anchor | 0.0 " in run("evaluate", "evening.mp3", name, "--method", "anchor")


def test_wrong_calls_name_the_mend(tmp_path):
    (tmp_path / "evening.srt").unlink()
    (tmp_path / "morning.txt").unlink()
    for arguments, message in [
        (("morning.mp3",), "has no labels"),
        (("nothing.mp3",), "there is no file"),
        (("evening.mp3", "--method", "mead"), "has no words"),
        (("evening.mp3", "--folds", "2"), "at least two recordings"),
    ]:
        with pytest.raises(bnsumd.errors.UsageError, match=message):
            run("evaluate", *arguments)


def test_no_show_is_both_fitted_on_and_tested(monkeypatch):
    monkeypatch.setattr(training, "examples", list)
    shows = [SimpleNamespace(name=name) for name in "abcde"]
    splits = list(training.folds(shows, 3))
    assert sorted(show.name for _, tested in splits for show in tested) == list("abcde")
    assert all(
        len(known) + len(tested) == 5 and not any(map(known.count, tested)) for known, tested in splits
    )
