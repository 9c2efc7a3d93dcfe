"""Stories found with a transcript, where every sentence sounds alike."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd import pipeline
from bnsumd.analysis import METHODS
from bnsumd.clips.budget import shortest
from bnsumd.papers.methods import choose_clips
from bnsumd.span import Span, samples
from bnsumd.stories.finder import find_stories
from bnsumd.stories.hints import Hints
from bnsumd.transcripts.transcript import Transcript
from tests.rigs.spoken import ANCHOR, REPORTER, reader, speak
from tests.tools.scripts import stories

NEWS = [[text for text, _ in story] for story in stories()]
BANK, FLOOD, NURSES, MINISTER, THEATRE = NEWS[:5]


def told(*lines, language="en", by_meaning=True):
    spoken, hints = speak(*lines), Hints(reader=reader() if by_meaning else None)
    return find_stories(spoken.diarization, spoken.transcript(language), hints)


def report(sentences, voice=REPORTER):
    return [(voice, text) for text in sentences]


@pytest.mark.parametrize(("by_meaning", "least"), [(True, 0.85), (False, 0.6)])
def test_a_lone_reader_is_split_by_words_alone(by_meaning, least):
    true = found = right = 0
    for seed in range(6):
        chosen = random.Random(seed).sample(NEWS, 8)
        analysis = told(*(text for story in chosen for text in story), by_meaning=by_meaning)
        leads = [story.text for story in analysis.stories]
        right += sum(any(lead.startswith(story[0]) for lead in leads) for story in chosen)
        true, found = true + len(chosen), found + len(leads)
    assert right >= least * max(true, found)


def test_a_magazine_gives_its_leads_without_greeting_hand_overs_credits_or_sign_off():
    lines = ["Good morning, this is the news."]
    for voice, story, name in ((1, BANK, "Ann Lee"), (2, FLOOD, "Tom Reed"), (3, NURSES, "Eva Marsh")):
        lines += [*story[:2], f"Our correspondent {name} has the details."]
        lines += [*report(story[2:] * 2, voice), f"{name} reporting."]
    analysis = told(*lines, "That's all from us for now.", "Goodbye.")
    assert [story.text for story in analysis.stories] == [" ".join(one[:2]) for one in (BANK, FLOOD, NURSES)]
    kinds = [remark.kind for remark in analysis.remarks]
    assert kinds[0] == "greeting" and "credit" in kinds and kinds[-1] == "sign-off"
    assert all(story.title and story.gist.start >= story.start for story in analysis.stories)


def test_a_greeting_that_runs_into_the_news_keeps_the_story():
    (story,) = told(f"Good evening, {FLOOD[0].lower()}", *report(FLOOD[1:])).stories
    assert "loods have forced" in story.title


def test_what_rounds_off_a_story_after_a_sound_bite_is_not_a_new_one():
    bite = report(["I made an honest mistake and I am very sorry for it, but I did not set out to deceive."])
    tail = "Mr Okafor added that the northern railway would cost Parliament no more."
    analysis = told(*MINISTER[:2], *bite, tail, *THEATRE[:3], *NURSES)
    assert [story.text[:14] for story in analysis.stories] == [
        one[0][:14] for one in (MINISTER, THEATRE, NURSES)
    ]


def test_a_lead_that_opens_on_a_sound_bite_goes_on_until_its_news_is_told():
    bite = report(
        ["We lost everything in ten minutes, the house, the car, all of it.", "I still cannot sleep."], 2
    )
    analysis = told(
        *BANK[:3], *report(BANK * 2), "Now, just listen to this.", *bite, *FLOOD[:2], *report(FLOOD * 2, 3)
    )
    story = analysis.stories[-1]
    assert len(analysis.stories) == 2 and FLOOD[0] in story.text and story.title.startswith("Floods")
    assert shortest(story).end >= story.gist.end


def test_no_lead_ends_on_a_question_to_a_reporter_or_on_the_sign_off():
    question = ["Our correspondent Ann Lee is there.", "Ann, what are people telling you?"]
    goodbye = ["And that's all from us for today.", "Thanks for listening, and goodbye."]
    analysis = told(*FLOOD[:2], *question, *report(FLOOD[2:] * 3), *BANK[:3], *goodbye)
    assert [story.text for story in analysis.stories] == [" ".join(FLOOD[:2]), " ".join(BANK[:3])]


def test_co_presenters_give_each_items_opening_and_not_their_chat():
    chat = [
        (1, "Yeah, I mean, honestly, I did not see that one coming at all, did you?"),
        (0, "No, me neither, and I think, you know, a lot of people are going to be pretty upset."),
        (1, "Right, exactly, and that's kind of the thing, isn't it, we just don't know yet."),
        (0, "Well, we'll see, I guess."),
    ]
    lines = ["Hello and welcome to the show, I'm Ann Lee.", (1, "And I'm Tom Reed.")]
    for number, story in enumerate(NEWS[:6]):
        lines += [*report(story[:3], number % 2), *((voice ^ number % 2, text) for voice, text in chat)]
    openings = [" ".join(story[:count]) for story in NEWS[:6] for count in (1, 2, 3)]
    leads = [story.text for story in told(*lines).stories]
    assert len(leads) >= 5 and set(leads) <= set(openings)


def test_one_long_interview_gives_its_introduction_and_the_closing_briefs():
    questions = [
        "So tell me, how did all of this begin?",
        "Wow, and what did they do then?",
        "So what happens next?",
    ]
    lines = ["Hello, I'm Ann Lee, and this is our daily show.", *FLOOD[:2]]
    for question in questions * 3:
        lines += [question, *report(FLOOD * 2)]
    lines += [
        "Tom, thank you very much.",
        "Here is the rest of the day's news.",
        *BANK[:2],
        *NURSES[:2],
        "That's it for today.",
    ]
    analysis = told(*lines)
    assert analysis.is_news
    leads = zip(analysis.stories, (FLOOD, BANK, NURSES), strict=True)
    assert all(story.text.endswith(" ".join(news[:2])) for story, news in leads)


def test_clips_end_on_full_stops_and_not_on_breaths_or_titles():
    pieces = ["The health minister, Dr. Ann Lee,", "has promised forty new clinics by the end of next year."]
    spoken = speak(*pieces, "The clinics will be paid for by a tax on sugar.", *report(BANK))
    (story,) = find_stories(spoken.diarization, spoken.transcript()).stories
    ends = zip(story.stops, spoken.cues[1:3], strict=True)
    assert all(0 <= stop.at - cue.span.end < samples(0.3) for stop, cue in ends)


def test_a_lead_without_words_keeps_its_place_and_gets_no_title():
    spoken = speak(*BANK[:3], *report(BANK * 2), *FLOOD[:3], *report(FLOOD * 2, 2))
    second = spoken.analysis.stories[1]
    some = Transcript(spoken.transcript().within(Span(0, second.start)), "en")
    first, kept = find_stories(spoken.diarization, some).stories
    assert first.title and not kept.title and abs(kept.start - second.start) < samples(0.3)


SENTENCES = st.sampled_from(
    [*BANK, *FLOOD, "Yes.", "Good night.", "Hello.", "and so", "…", "北京今天下雨了。", "Mr."]
)
SCRIPTS = st.lists(st.tuples(st.sampled_from([ANCHOR, ANCHOR, REPORTER]), SENTENCES), min_size=1, max_size=25)


@pytest.mark.parametrize("method", [method for method in METHODS if method != "paper"])
@settings(max_examples=25)
@given(SCRIPTS, st.sampled_from(["en", "zh", None]), st.booleans())
def test_any_script_gives_clips_in_order_and_inside_the_recording(method, lines, language, for_edition):
    spoken, options = speak(*lines), pipeline.Options(method, for_edition=for_edition, meaning_model=None)
    found = pipeline.find_stories(spoken.diarization, spoken.transcript(language), options).stories
    clips = filter(None, choose_clips(method, found, spoken.diarization.length))
    edges = [0, *(at for clip in clips for at in (clip.start, clip.end)), spoken.diarization.length]
    assert edges == sorted(edges)
    assert all(story.lead.end <= story.end and 0 <= story.confidence <= 1 for story in found)
