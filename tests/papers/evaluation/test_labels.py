import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnsumd.analysis import Analysis, Turn
from bnsumd.errors import BnsumdError
from bnsumd.papers.evaluation.labels import Reference, parse_reference, read_reference
from bnsumd.span import Span, samples
from bnsumd.stories.export import audacity, rttm

LENGTH = samples(100)
A, B = Span.from_seconds(1.5, 12), Span.from_seconds(70, 83.25)
CLEAN = "1.500000\t12.000000\tkeep\n70.000000\t83.250000\tkeep\n"
JSON = '{"clips": [{"start": 1.5, "end": 12}, {"start": 70, "end": 83.25}]}'
ANALYSIS = Analysis(LENGTH, turns=(Turn(A, 0, True), Turn(B, 3, False)))


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN, JSON, JSON[10:-1], "\ufeff" + CLEAN, "\ufeff" + JSON),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(".", ","),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ", "),
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("keep", "KEEP "),
        CLEAN.replace("\tkeep", ""),
        *(
            CLEAN.replace("keep", title)
            for title in ("the floods", "Hostages freed", "Drop in prices", "Guest house fire")
        ),
        CLEAN.replace("12.000000", "1.2E+01"),
        JSON.replace("{", '{"text": null, "speaker": null, '),
        CLEAN.replace("keep\n", "keep\n\\\t100.0\t4000.0\n"),
        "My labels\n\nstart\tend\tlabel\n" + CLEAN + "\t\t\n",
        '"0:01.5","0:12","keep"\n"0:01:10","1:23.25","keep"',
    ],
)
def test_a_summary_as_people_save_it(tmp_path, text):
    (tmp_path / "labels").write_bytes(text.encode())
    assert read_reference(tmp_path / "labels", LENGTH) == Reference(summary=(A, B))


def test_what_is_exported_reads_back():
    turns = ((A, "anchor-0"), (B, "voice-3"))
    assert parse_reference(rttm(ANALYSIS, "my show"), LENGTH) == Reference(turns)
    assert parse_reference(audacity(ANALYSIS, [A]), LENGTH) == Reference(turns, (A,))


def test_names_that_fill_the_recording_are_speakers():
    assert [name for _, name in parse_reference("0\t50\tAnn\n50\t90\tBo Li", LENGTH).turns] == [
        "Ann",
        "Bo Li",
    ]


def test_beside_a_keep_other_names_are_not_the_summary():
    reference = parse_reference("1.5\t12\tkeep\n70\t83.25\tAnn\n70\t83.25\tDrop: advert", LENGTH)
    assert reference == Reference(((B, "Ann"),), (A,), (B,))


def test_one_rttm_for_many_recordings():
    text = rttm(ANALYSIS, "a") + "SPEAKER b 1 70 13.25 <NA> <NA> Bo <NA> <NA>\n"
    assert parse_reference(text, LENGTH, "b").turns == ((B, "Bo"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no labels"),
        ("1\t2\tkeep\n3\tsoon\tkeep", "line 2: 'soon' is not a time"),
        ("-1\t2\tkeep\n3\t4\tkeep", "line 1: '-1' is not a time"),
        ("n/a\t2\tkeep\n3\t4\tkeep", "line 1: 'n/a' is not a time"),
        ("SPEAKER a 1 0 2 - - Bo\n2 3 - - Li", "line 2 is not RTTM"),
        ("5\t2\tkeep", "line 1: it ends at 2 s"),
        ("5\t5\tkeep", "line 1 marks a point"),
        ("1,5,12,25,keep", "line 1 .* decimal"),
        ("1500\t12000\tkeep", "after the recording's end"),
        ("SPEAKER a 1 0.0 2.0", "line 1 is cut short"),
        ('{"clips": [{"start": 1}]}', "clips.0"),
        (CLEAN.encode("utf-16").decode("latin-1"), "save it as UTF-8"),
    ],
)
def test_a_wrong_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "labels").write_text(text, "latin-1")
    with pytest.raises(BnsumdError, match=message):
        read_reference(tmp_path / "labels", LENGTH)


@given(
    st.sampled_from([CLEAN, JSON, rttm(ANALYSIS, "a")]),
    *(st.integers(0, 100), st.integers(0, 9), st.text('019e-:,;.\t\n "[{\\é٣', max_size=8)),
)
def test_a_damaged_file_is_read_sensibly_or_refused(text, at, cut, inserted):
    with contextlib.suppress(ValueError):
        reference = parse_reference(text[:at] + inserted + text[at + cut :], LENGTH)
        assert all(0 <= span.start <= span.end for span in (*reference.summary, *dict(reference.turns)))
