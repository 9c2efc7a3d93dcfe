"""Fits bnsumd/repeats/links.json: which leads tell one event or share a subject, and which are hard news.

    python -m training.fit_links WORKSHOP bnsumd/repeats/links.json

It needs ../shared, ffmpeg, the asr and learn extras, and the text encoder. The episodes that held_out.txt
names are passed over. Run it again whenever the story finder changes, as it learns from the finder's own
leads beside the true ones.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score

from bnsumd import pipeline
from bnsumd.analysis import Story
from bnsumd.repeats.links import Lead, Pairs, Weights
from bnsumd.repeats.meanings import unit_rows, unpack, with_description
from bnsumd.span import RATE, Span
from training import invented
from training.corpus import episodes
from training.workshop import Workshop, is_held_out, rundowns

EVENT = ["days apart", "one source"]
FEATURES = {
    "event": {
        "words": ["particulars", "action", *EVENT],
        "meaning": ["meaning", *EVENT],
        "both": ["particulars", "meaning", *EVENT],
    },
    "subject": {
        "words": ["words", "names", "runs on"],
        "meaning": ["meaning", "runs on"],
        "both": ["words", "names", "meaning", "runs on"],
    },
}
DOUBT = 0.05  # with more, a lead may be the rest of the story before it, and so no second telling of that
DAYS_BEFORE = 2
BULLETIN = 6  # stories at least, for their order to say what an editor thinks of them


@dataclass(frozen=True)
class Labelled:
    lead: Lead
    event: str

    @property
    def subject(self):
        return self.event.split("/")[0]


def pool_of(name):
    """The episodes whose labels can be compared: a week's, or one day's stations'. None for the rest.

    The other rundowns give a story one label for as long as it runs, which is neither event nor subject.
    """
    programme, when, *station = name.split("-")
    if "T" in when:
        return f"week {datetime.fromisoformat(when):%G-%V}"
    return f"{programme} {when}" if station and not station[0].isdigit() else None


def labelled(episode, story, event, is_next=False):
    programme, when, *station = episode.name.split("-")
    hour = datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp() / 3600
    return Labelled(Lead.of(story, hour, station[0] if station else programme, is_next), event)


def alone(text, encoder):
    """A lead without the words of its report, as Whisper leaves it."""
    return with_description(Story(0, (), 0, text=text), "", encoder)


def true_leads(episode, encoder):
    for story in episode.truth["stories"]:
        end = max(story["lead_end"], story.get("gist", [0, 0])[1])
        if text := episode.transcript.text(Span.from_seconds(story["start"], end)):
            yield labelled(episode, alone(text, encoder), story["topic"])


def found_leads(episode, reader):
    """The pipeline's, each labelled by the first gist that it holds, or else by the story at its middle."""
    options, truth = pipeline.Options(for_edition=True), episode.truth["stories"]
    found = pipeline.find_stories(episode.diarization, episode.transcript, options, reader).stories
    gists = [(Span.from_seconds(*each["gist"]), each) for each in truth]
    is_next = False
    for story in found:
        told = [each for gist, each in gists if story.lead.overlap(gist) > 0.8 * gist.length]
        begun = [each for each in truth if each["start"] <= (story.start + story.lead.end) / 2 / RATE]
        if own := story.text and (told or begun[-1:]):
            yield labelled(episode, story, own[0]["topic"], is_next)
        is_next = bool(own)


def invented_leads(programme):
    leads = []
    for mark, text in programme.lines:
        if "story" in mark:
            leads.append(text)
        elif leads and "lead" in mark:
            leads[-1] += f" {text}"
    return [text.replace(invented.LINK, " ") for text in leads]


def fit_gravity(shows, encoder):
    """The real shows' mean meaning, and a ridge regression from the rest of one to how early its story comes.

    The model-written programmes add many more kinds of light item.
    """
    size = encoder(["news"]).shape[1]
    real = [unpack([each.lead.meaning for each in leads], encoder.name, size) for leads in shows]
    written = map(encoder, map(invented_leads, invented.programmes().values()))
    bulletins = [meanings for meanings in (*real, *written) if len(meanings) >= BULLETIN]
    earliness = np.concatenate([np.linspace(0.5, -0.5, len(meanings)) for meanings in bulletins])
    centre = np.vstack(real).mean(0)
    model = Ridge(alpha=20, fit_intercept=False).fit(unit_rows(np.vstack(bulletins) - centre), earliness)
    return centre, model.coef_


def examples(pools, weights):
    """Each feature and both truths, for each day's leads beside each other and those of the days before.

    That is what one edition sees, and a word's weight depends on the other leads.
    """
    columns = defaultdict(list)
    for pool in pools:
        for day in sorted({each.lead.hour // 24 for each in pool}):
            seen = [each for each in pool if day - DAYS_BEFORE <= each.lead.hour // 24 <= day]
            seen.sort(key=lambda each: each.lead.hour)
            table = Pairs([each.lead for each in seen], weights).features(slice(None))
            for level in FEATURES:
                labels = np.array([getattr(each, level) for each in seen])
                table[level] = labels[:, None] == labels
            wanted = np.tri(len(seen), k=-1, dtype=bool) & [[each.lead.hour // 24 == day] for each in seen]
            for name, values in table.items():
                columns[name].append(values[wanted])
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def fit_regression(table, level, names):
    if "runs on" not in names:
        table = {name: values[table["runs on"] < DOUBT] for name, values in table.items()}
    inputs = np.stack([table[name] for name in names], axis=1).astype(float)
    spread = inputs.std(0)
    model = LogisticRegression(C=0.3, max_iter=1000).fit(inputs / spread, table[level])
    precision = average_precision_score(table[level], model.decision_function(inputs / spread))
    print(
        f"{level} by {', '.join(names)}: average precision {precision:.2f} on the {table[level].sum()} fitted"
    )
    slopes = dict(zip(names, (model.coef_[0] / spread).round(3).tolist(), strict=True))
    return slopes | {"bias": round(float(model.intercept_[0]), 3)}


def fit(shows, reader):
    encoder = reader.encoder
    true = {episode.name: list(true_leads(episode, encoder)) for episode in shows}
    centre, gravity = fit_gravity(true.values(), encoder)
    weights = Weights(
        encoder=encoder.name,
        centre=centre.astype(float).round(4).tolist(),
        gravity=gravity.astype(float).round(4).tolist(),
        links={},
    )
    pools = defaultdict(list)
    for episode in shows:
        if pool := pool_of(episode.name):
            pools[pool, "true"] += true[episode.name]
            pools[pool, "found"] += found_leads(episode, reader)
    table = examples(pools.values(), weights)
    for level, models in FEATURES.items():
        weights.links[level] = {
            evidence: fit_regression(table, level, names) for evidence, names in models.items()
        }
    return weights


def main(folder, out):
    workshop = Workshop(folder)
    dubs = workshop.dubs([path for name, path in rundowns().items() if not is_held_out(name)], "fit")
    out.write_text(fit(episodes(workshop, dubs), workshop.reader(())).model_dump_json() + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
