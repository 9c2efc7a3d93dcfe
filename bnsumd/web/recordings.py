"""Recordings: their list, search, and each one's outline with the owner's marks on its stories and voices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from bnsumd.analysis import Analysis, Embedding, Story
from bnsumd.diarization.memory import Memory, correct, marked_elsewhere, marked_here, without
from bnsumd.edition import notes
from bnsumd.edition.values import WITHIN_A_STORY
from bnsumd.repeats.adverts import IDENT, Repeat, is_advert, speech
from bnsumd.span import Span, merge, samples
from bnsumd.store import browsing, digests, fates, marks, memory, recordings, repeats, sources, stories
from bnsumd.store.database import transaction
from bnsumd.store.recordings import Recording
from bnsumd.store.search import find
from bnsumd.stories.export import DROP, KEEP, audacity_labels
from bnsumd.web import files
from bnsumd.web.site import Visit, checksum, owner_view, view

PAGE = 40
HITS, MOST_HITS = 20, 1_000_000
LONGEST_QUERY = 200

OWN_TRACKS = 6
FINEST = 1000  # parts of the width: a gap that nobody could see is not drawn
SURE_SHARE = 0.85  # of an edition's length: announcements and chimes may take the rest
CHANGED = "That is no longer in this recording’s outline."
TOO_LATE = "An edition is being put together from this story just now, so a mark would come too late."


@view
def listing(visit: Visit) -> Response:
    source_id, followed = visit.number("source"), digests.followed(visit.db, visit.record.id)
    found = browsing.latest_recordings(visit.db, visit.record.id, source_id, visit.number("before"), PAGE + 1)
    return visit.render(
        "recordings",
        recordings=[_listed(visit, each) for each in found[:PAGE]],
        names=browsing.source_names(
            visit.db, {*followed & {source_id or 0}, *(each.source_id for each in found)}
        ),
        source_id=source_id,
        before=found[PAGE - 1].id if len(found) > PAGE else None,
    )


def _listed(visit: Visit, recording: Recording) -> tuple[Recording, dict[str | None, int], str | None, bool]:
    tally = browsing.tally(visit.db, visit.record.id, recording.id)
    is_passed_over = not tally and _has_stories(visit, recording)
    is_odd = recording.state == "analysed" and not (tally and recording.is_news)
    # Live radio has many long takes without a story, whose analyses would make the list slow.
    if is_odd and sources.get(visit.db, recording.source_id).kind not in sources.LIVE_KINDS:
        return recording, tally, _speechless(stories.load_analysis(visit.db, recording.id)), is_passed_over
    return recording, tally, None, is_passed_over


def _has_stories(visit: Visit, recording: Recording) -> bool:
    """Whether or not they ever waited for this digest."""
    return bool(fates.whether_played_or_not(visit.db, visit.record.id, recording.id))


def _speechless(analysis: Analysis | None) -> str | None:
    """What a recording is instead, if little of it is speech."""
    if not (analysis and analysis.length):
        return None
    spoken, music = (
        sum(turn.span.length for turn in analysis.turns),
        sum(span.length for span in analysis.music),
    )
    if 2 * music > analysis.length:
        return "It is mostly music."
    return None if spoken else "It is silent, or has no speech that could be heard."


@view
def search(visit: Visit) -> Response:
    query = visit.request.query_params.get("q", "")[:LONGEST_QUERY].strip()
    skip = min(visit.number("skip") or 0, MOST_HITS)
    hits = find(visit.db, visit.record.id, query, HITS + 1, skip)
    results = []
    for hit in hits[:HITS]:
        if recording := recordings.get(visit.db, hit.recording_id):
            story = (
                None if hit.at is None else browsing.story_at(visit.db, visit.record.id, recording.id, hit.at)
            )
            address = files.address(visit, recording, hit.at or 0, story.end if story else None)
            results.append((hit, recording, story, address, files.kept_file(visit, recording)))
    config = visit.config
    return visit.render(
        "search",
        query=query,
        results=results,
        names=browsing.source_names(visit.db, {result[1].source_id for result in results}),
        skip=skip + HITS if len(hits) > HITS else None,
        transcribes=any(map(config.transcribes, config.sources)),
    )


@dataclass(frozen=True, slots=True)
class Row:
    span: Span  # what was played of a story, or its lead; the whole of an aside
    kind: str  # a story's fate, or what sort of aside it is
    title: str
    play: str | None
    story: Story | None = None
    edition_id: int | None = None
    keep: bool | None = None
    cause: str = ""  # the story or the word behind its fate
    id: int | None = None  # of the story
    is_held: bool = False


@dataclass(frozen=True, slots=True)
class Speaker:
    id: int
    name: str
    anchor: bool
    turns: list[Span]
    known: bool  # it has an embedding, so it can be marked
    verdict: bool | None  # the owner's word, in this recording, on whether it is an anchor
    elsewhere: bool | None  # the latest in another recording

    @property
    def length(self) -> int:
        return sum(turn.length for turn in self.turns)

    @property
    def sample(self) -> Span:
        return max(self.turns, key=lambda turn: turn.length)


@dataclass(frozen=True, slots=True)
class Track:
    name: str
    kind: str
    spans: list[Span]


@view
def outline(visit: Visit) -> Response:
    db, recording = visit.db, visit.recording()
    analysis = stories.load_analysis(db, recording.id) or Analysis(recording.length)
    shared, digest_id = repeats.of(db, recording.id), visit.record.id
    speakers = _speakers(analysis, memory.load(db, recording.source_id), recording.id)
    known, source = fates.of(db, digest_id, recording.id), sources.get(db, recording.source_id)
    # Stories are numbered as they are listed, which holds when their analysis is new or has been cleaned up.
    told = replace(analysis, stories=tuple(each.story for each in known))
    episode = "" if source.kind in sources.LIVE_KINDS else recording.title
    rows = []
    for each in known:
        story, span, fate = each.story, each.clip or each.story.lead, each.fate or "waiting"
        title, play = notes.story_name(story, told, episode), files.address(visit, recording, span.start)
        rows.append(
            Row(span, fate, title, play, story, each.edition_id, each.keep, each.cause, each.id, each.is_held)
        )
    for span, kind in _asides(analysis, shared, [row.span for row in rows]):
        rows.append(Row(span, kind, kind.capitalize(), files.address(visit, recording, span.start, span.end)))
    return visit.render(
        "outline",
        recording=recording,
        source=source.name,
        audio=files.kept_file(visit, recording) and files.stretch(recording),
        stretch=files.stretch,
        speechless=_speechless(analysis),
        is_rendering=visit.site.stage(visit.record.id) == "rendering",
        is_paused=visit.digest.is_paused(visit.now),
        is_followed=source.active,
        is_passed_over=not known and _has_stories(visit, recording),
        kept_length=browsing.kept_length(db, digest_id) if any(each.keep for each in known) else 0,
        unplaced=marks.unplaced(db, digest_id, recording.id),
        room=samples(visit.digest.minutes * 60 * SURE_SHARE),
        rows=sorted(rows, key=lambda row: row.span),
        tracks=_tracks(analysis, speakers, shared),
        speakers=speakers,
        show_voices="voices" in visit.request.query_params,
    )


def _embeddings(analysis: Analysis | None) -> dict[int, Embedding]:
    return {voice.id: voice.embedding for voice in (analysis.voices if analysis else ()) if voice.embedding}


def _speakers(analysis: Analysis, remembered: Memory, recording_id: int) -> list[Speaker]:
    """The voices in the order in which they first speak, so that a mark does not renumber them."""
    turns = defaultdict(list)
    for turn in analysis.turns:
        turns[turn.voice].append(turn.span)
    anchors = {turn.voice for turn in analysis.turns if turn.anchor}
    embeddings = _embeddings(analysis)
    here = {id: mark.verdict for id, mark in marked_here(remembered, embeddings, recording_id).items()}
    found = []
    for number, (id, own) in enumerate(turns.items(), 1):
        others = marked_elsewhere(remembered, embeddings.get(id, ()), recording_id)
        elsewhere = others[0].verdict if others else None
        found.append(
            Speaker(id, f"Voice {number}", id in anchors, own, id in embeddings, here.get(id), elsewhere)
        )
    return found


def _tracks(analysis: Analysis, voices: Sequence[Speaker], repeats: Sequence[Repeat]) -> list[Track]:
    main = sorted(voices, key=lambda voice: (not voice.anchor, -voice.length))[:OWN_TRACKS]
    found = [
        Track(each.name, "anchor" if each.anchor else "voice", each.turns) for each in voices if each in main
    ]
    found += [
        Track("Others", "voice", [turn for each in voices if each not in main for turn in each.turns]),
        Track("Music", "music", list(analysis.music)),
        Track("Recurs", "recurs", [repeat.span for repeat in repeats]),
    ]
    gap = analysis.length // FINEST
    return [Track(track.name, track.kind, merge(track.spans, gap)) for track in found if track.spans]


def _asides(analysis: Analysis, repeats: Sequence[Repeat], leads: Sequence[Span]) -> list[tuple[Span, str]]:
    """What was said but never offered to an edition, with what it was."""
    # Of a stretch's many copies, the one furthest in time says the most.
    by_age = sorted(repeats, key=lambda repeat: repeat.apart)
    distinct = {(each.span.start // IDENT, each.span.end // IDENT): each for each in by_age}.values()
    spoken = [each for each in distinct if speech(analysis, each.span) >= IDENT]
    adverts = [each.span for each in spoken if is_advert(each, repeats, analysis)]
    found = [(span, "advert") for span in merge([*adverts, *analysis.adverts])]
    found += [(remark.span, remark.kind) for remark in analysis.remarks if remark.kind not in WITHIN_A_STORY]
    return [
        (span, kind)
        for span, kind in found
        if not any(2 * span.overlap(lead) > span.length for lead in leads)
    ]


def _pressed(visit: Visit) -> bool | None:
    """The mark that was chosen, or None to take a mark back."""
    return {"1": True, "0": False}.get(visit.field("mark"))


@owner_view
def mark_voice(visit: Visit) -> Response:
    db, recording, voice, verdict = visit.db, visit.recording(), visit.number("voice"), _pressed(visit)
    embeddings = _embeddings(stories.load_analysis(db, recording.id))
    if voice is None or voice not in embeddings:
        raise HTTPException(409, CHANGED)
    if not files.kept_file(visit, recording):
        raise HTTPException(409, files.GONE)
    with transaction(db):
        known = memory.load(db, recording.source_id)
        known = without(known, marked_here(known, embeddings, recording.id).get(voice))
        if verdict is not None:
            known = correct(known, embeddings[voice], verdict, visit.now, recording.id)
        memory.save(db, recording.source_id, known)
        recordings.analyse_waiting_again(db, recording.source_id, also=recording.id)
    return visit.done(f"recording-{recording.id}?voices#voice-{voice}")


@owner_view
def unmark_voice(visit: Visit) -> Response:
    """Undoes a voice mark from the Sources page, since a mark outlasts its recording."""
    db, source_id, wanted = visit.db, visit.source_id(), visit.request.query_params.get("mark")
    with transaction(db):
        known = memory.load(db, source_id)
        for mark in known:
            if checksum(mark) == wanted:
                memory.save(db, source_id, without(known, mark))
                recordings.analyse_waiting_again(db, source_id, also=mark.marked_in)
    return visit.done("sources", "The mark is undone.")


@owner_view
def mark_story(visit: Visit) -> Response:
    recording, keep = visit.recording(), _pressed(visit)
    db, digest_id, story_id = visit.db, visit.record.id, visit.number("story")
    with transaction(db):
        for each in fates.of(db, digest_id, recording.id):
            if each.id == story_id:
                if not each.fate and visit.site.stage(digest_id) == "rendering":
                    raise HTTPException(409, TOO_LATE)
                marks.put(db, digest_id, each.id, keep)
                return visit.done(f"recording-{recording.id}#at-{each.story.start}")
        for id, _, _ in marks.unplaced(db, digest_id, recording.id):
            if id == story_id and keep is None:
                marks.put(db, digest_id, id, None)
                return visit.done(f"recording-{recording.id}")
    raise HTTPException(409, CHANGED)


@view
def labels(visit: Visit) -> Response:
    """The marks that the outline shows. Named like the audio, which is how `bnsumd train` pairs them."""
    id = visit.recording().id
    marked = (each for each in fates.of(visit.db, visit.record.id, id) if each.keep is not None)
    text = audacity_labels((each.story.lead, KEEP if each.keep else DROP) for each in marked)
    return PlainTextResponse(
        text, headers={"Content-Disposition": f'attachment; filename="recording-{id}.txt"'}
    )
