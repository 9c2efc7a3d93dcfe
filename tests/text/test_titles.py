import pytest

from bnsumd.text.titles import LONGEST, title


@pytest.mark.parametrize(
    ("lead", "expected"),
    [
        ("The harbour bridge has reopened.", "The harbour bridge has reopened"),
        (
            "In a surprise move, the central bank has cut interest rates.",
            "The central bank has cut interest rates",
        ),
        (
            "In Peru, miners have ended a long and bitter strike.",
            "In Peru, miners have ended a long and bitter strike",
        ),
        (
            "A cargo ship has been freed from a sandbank in the strait, ending a five-day blockage.",
            "A cargo ship has been freed from a sandbank in the strait",
        ),
        (
            "The Union Cabinet has approved the employment incentive scheme "
            "for all of the manufacturing sector.",
            "The Union Cabinet has approved the employment incentive scheme…",
        ),
    ],
)
def test_a_title_is_the_main_clause(lead, expected):
    assert title([lead], "en") == expected


def test_a_dateline_is_not_a_title():
    assert title(["Sport.", "Rovers have won the cup final."], "en") == "Rovers have won the cup final"


def test_a_script_without_spaces_is_shortened_too():
    assert len(title(["北京今天下雨了" * 30], "zh")) <= LONGEST + 1
