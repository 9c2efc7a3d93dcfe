import base64

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd import models
from bnsumd.analysis import Analysis, Remark, Stop, Story
from bnsumd.edition.events import PROBABLE
from bnsumd.language.encoder import encoder
from bnsumd.repeats import links
from bnsumd.repeats.links import Lead, Weights, between, fitted, grouped, link
from bnsumd.repeats.meanings import described, pack
from bnsumd.repeats.wording import wording
from bnsumd.span import Span
from bnsumd.transcripts.transcript import Transcript, Word
from tests.rigs.news import AID, APPLES, BUDGET, CHILE, CHILE_AGAIN, PANDA, STRIKE, TURKEY
from tests.rigs.spoken import text_encoder

GERMAN = (
    "Bei einem Erdbeben im Norden Chiles sind mindestens zwölf Menschen ums Leben gekommen. "
    "In der Stadt Calama stürzten Häuser ein."
)
SPANISH = (
    "Los maquinistas harán tres días de huelga la próxima semana, tras romperse la negociación salarial."
)


def events(texts, meanings=None):
    leads = [Lead(text, meanings[n] if meanings else "", source=str(n)) for n, text in enumerate(texts)]
    return grouped(link(leads).event, PROBABLE)


def meanings_of(texts):
    analysis = Analysis(9, stories=tuple(Story(0, (Stop(9),), 9, text=text) for text in texts))
    return [story.meaning for story in described(analysis, Transcript(), encoder(text_encoder())).stories]


def test_the_same_words_about_another_place_are_another_event():
    texts = [CHILE, TURKEY, CHILE_AGAIN, STRIKE]
    assert events(texts) == events(texts, meanings_of(texts)) == [[0, 2], [1], [3]]


def reported(lead, *sentences, **asides):
    """The lead and each further sentence last one sample."""
    words = tuple(Word(Span(at, at + 1), f" {text}", True) for at, text in enumerate([lead, *sentences]))
    analysis = Analysis(len(words), stories=(Story(0, (Stop(1),), len(words), text=lead),), **asides)
    return described(analysis, Transcript(words), None).stories[0]


def test_leads_that_share_no_word_are_linked_by_their_reports():
    stories = [
        reported("They are digging through rubble with their bare hands tonight.", CHILE),
        reported("The country has suffered its worst natural disaster for a decade.", CHILE_AGAIN),
    ]
    assert link([Lead.of(each, 0, str(n)) for n, each in enumerate(stories)]).event[0, 1] > PROBABLE
    assert link([Lead(each.text) for each in stories]).event[0, 1] < 0.01


def test_adverts_and_headlines_are_no_part_of_a_story():
    asides = {"adverts": (Span(2, 3),), "remarks": (Remark(Span(3, 4), "headlines"),)}
    assert reported(CHILE, AID, APPLES, STRIKE, **asides).keywords == reported(CHILE, AID).keywords
    assert "peru" in reported(CHILE, AID).keywords.split()


def test_a_doubtful_start_may_be_the_rest_of_the_story_before_it():
    sure, doubtful = (link([Lead(STRIKE), Lead(BUDGET), Lead(APPLES, runs_on=doubt)]) for doubt in (0, 0.6))
    assert doubtful.subject[1, 2] > 10 * sure.subject[1, 2] and doubtful.subject[0, 2] == sure.subject[0, 2]


def test_the_chance_between_groups_is_the_mean_of_their_pairs():
    chances = np.array([[1, 0.25, 0.5], [0.25, 1, 0.125], [0.5, 0.125, 1]], np.float16)
    assert between(chances, [[2, 0], [1]]).tolist() == [[0.75, 0.1875], [0.1875, 1]]


def test_meanings_link_an_event_across_languages():
    texts = [CHILE, STRIKE, APPLES, GERMAN, SPANISH]
    assert events(texts, meanings_of(texts)) == [[0, 3], [1, 4], [2]]


def test_the_next_days_event_is_another_on_the_same_subject():
    found = link([Lead(CHILE), Lead(AID, hour=20), Lead(STRIKE, hour=30)])
    assert found.event[0, 1] < PROBABLE < found.subject[0, 1] and found.subject[0, 2] < 0.05


def test_hard_news_has_more_gravity_than_a_light_item():
    texts = [CHILE, BUDGET, PANDA]
    quake, budget, panda = link(list(map(Lead, texts, meanings_of(texts)))).gravity
    assert min(quake, budget) > panda


def test_the_weights_are_for_the_default_encoder():
    assert fitted().encoder == models.ENCODER_IDENTITY


def test_weights_for_an_unknown_feature_are_refused():
    with pytest.raises(ValueError, match="letters"):
        Weights.model_validate_json(fitted().model_dump_json().replace('"names"', '"letters"'))


def test_only_meanings_from_the_encoder_of_the_weights_count():
    apart = np.eye(2, 384, dtype=np.float32)
    assert events([CHILE, CHILE_AGAIN], [pack(row, fitted().encoder) for row in apart]) == [[0], [1]]
    first_release = [base64.b64encode(row.astype(np.int8).tobytes()).decode() for row in apart]
    for meanings in (
        first_release,
        [f"2:{each}" for each in first_release],
        [pack(row[:100], "another") for row in apart],
        [pack(apart[0], fitted().encoder), ""],
    ):
        assert events([CHILE, CHILE_AGAIN], meanings) == [[0, 1]]


@pytest.mark.parametrize("count", [3, 60])
def test_an_event_is_known_however_many_sources_carry_it(count):
    assert len(events([CHILE, CHILE_AGAIN] * count)) == 1


def test_numbers_match_in_words_or_digits_and_an_apostrophe_leaves_no_word():
    spelt, written = (
        wording(f"The airline's sudden collapse has stranded {count} passengers at airports in Spain.")
        for count in ("sixty thousand", "60,000")
    )
    assert spelt == written and "60000" in spelt.stems and "s" not in spelt.stems


def test_leads_with_few_or_no_words_are_never_linked():
    formula = "And now the weather forecast for tomorrow."
    assert events(["", "", formula, formula]) == [[0], [1], [2], [3]]


def test_a_script_without_spaces():
    first = "日本の東北地方で強い地震があり、津波注意報が出されました。"
    second = "東北地方で強い地震が発生し、気象庁は津波注意報を出しました。"
    other = "政府は来年度の予算案を閣議で決定しました。"
    assert events([first, other, second]) == [[0, 2], [1]]


def test_more_leads_than_are_compared_at_a_time(monkeypatch):
    monkeypatch.setattr(links, "BLOCK", 2)
    assert events([CHILE, STRIKE, TURKEY, STRIKE, CHILE_AGAIN]) == [[0, 4], [1, 3], [2]]


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from([CHILE, CHILE_AGAIN, TURKEY]) | st.text(max_size=60), min_size=1, max_size=12)
)
def test_any_texts_give_chances_that_are_the_same_both_ways(texts):
    found = link(list(map(Lead, texts)))
    assert np.allclose(found.event, found.event.T, atol=0.002)
    assert ((found.event >= 0) & (found.event <= found.subject) & (found.subject <= 1)).all()
