"""Fits the networks of `bnsumd.stories.weights` with PyTorch."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from bnsumd.stories.weights import MISSING, Classifier, Network, compressed, table

DISPENSABLE = (
    ("sound_",),
    ("usual_", "anchor_share", "turn_over_usual"),
    ("time", "anchor_time", "turn_number", "turns_left"),
    # The wording is unreliable in a language that it has not met.
    ("says_", "turn_says_", "turn_said_", "turn_will_say_", "show_says_"),
)

torch.set_num_threads(1)


class Member(nn.Module):
    """One of the networks whose outputs are averaged. Its rows are many shows', one after another."""

    def __init__(self, inputs, width, outputs, layers, dropout):
        super().__init__()
        self.fill, self.dropout = nn.Parameter(torch.zeros(inputs)), dropout
        self.first, self.pooled = nn.Linear(inputs, width + outputs), nn.Linear(width, width)
        self.context = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(layers))
        self.last = nn.Linear(width, outputs)

    def forward(self, values, show):
        def thinned(rows, share):
            return rows * (torch.rand(rows.shape) > share) / (1 - share) if self.training else rows

        state = self.first(thinned(torch.where(values.isnan(), self.fill, values), self.dropout / 2))
        state, direct = state[:, : self.last.in_features].relu(), state[:, self.last.in_features :]
        means = torch.zeros(int(show[-1]) + 1, state.shape[1]).index_add_(0, show, state)
        state = state + self.pooled(means / (show.bincount()[:, None] + 3)).relu()[show]
        for number, layer in enumerate(self.context):
            seen = thinned(state, self.dropout)
            around = [
                seen.roll(step, 0) * (show.roll(step) == show)[:, None] for step in (2**number, -(2**number))
            ]
            state = state + layer(torch.cat([around[0], seen, around[1]], 1)).relu()
        return self.last(thinned(state, self.dropout)) + direct


def fit_network(
    parts,
    loss,
    outputs,
    *,
    width,
    layers=0,
    members=3,
    epochs=12,
    dropout=0.25,
    decay=0.1,
    batch=8,
    blind=0.2,
    unused=(),
):
    """From (features, chosen rows, targets, worth) for each show. `loss` gives one value for each row."""
    names = np.array(sorted(name for name in parts[0][0] if not name.startswith(unused)))
    tables = [table(features, names, len(rows))[rows] for features, rows, *_ in parts]
    tables = [np.where(one == MISSING, np.nan, compressed(one)) for one in tables]
    whole = np.vstack(tables)
    counts = (~np.isnan(whole)).sum(0, dtype=np.float32) + 1e-6
    mean = np.nansum(whole, 0) / counts
    scale = np.sqrt(np.nansum((whole - mean) ** 2, 0) / counts) + 1e-2
    shows = [
        (
            torch.tensor(((one - mean) / scale).clip(-3, 3)),
            torch.tensor(targets[rows]),
            torch.full([len(one)], float(worth)),
        )
        for one, (_, rows, targets, worth) in zip(tables, parts, strict=True)
        if len(one)
    ]
    # Now and then a show goes without a whole kind of features, so that no one kind is leaned on.
    groups = torch.tensor([[name.startswith(kind) for name in names] for kind in DISPENSABLE]).float()
    fitted = []
    for seed in range(members):
        torch.manual_seed(seed)
        member, steps = Member(len(names), width, outputs, layers, dropout), len(shows) // batch
        optimiser = torch.optim.AdamW(member.parameters(), weight_decay=decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=epochs * steps)
        for _ in range(epochs):
            for some in torch.randperm(len(shows)).tensor_split(steps):
                values, targets, worth = map(torch.cat, zip(*(shows[index] for index in some), strict=True))
                show = torch.arange(len(some)).repeat_interleave(
                    torch.tensor([len(shows[i][0]) for i in some])
                )
                hidden = (torch.rand(len(some), len(groups)) < blind).float() @ groups > 0
                values = values.masked_fill(hidden[show], np.nan)
                optimiser.zero_grad()
                (loss(member(values, show), targets) @ worth * steps / len(whole)).backward()
                nn.utils.clip_grad_norm_(member.parameters(), 1)
                optimiser.step()
                schedule.step()
        fitted.append(member)

    return as_network(fitted, names, mean, scale)


def packed(layers):
    matrices = [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in layers]
    return np.array(matrices, np.float16).astype(np.float32)  # as it will be stored


def as_network(fitted, names, mean, scale):
    layers = len(fitted[0].context)
    return Network(
        *(names, mean, scale, np.array([one.fill.detach().numpy() for one in fitted])),
        *(packed([getattr(one, name) for one in fitted]) for name in ("first", "pooled")),
        np.array([packed([one.context[number] for one in fitted]) for number in range(layers)], np.float32),
        packed([one.last for one in fitted]),
    )


def classifier(inputs, width, outputs):
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Dropout(0.3), nn.Linear(width, outputs))


def fit_classifier(reader, texts, targets, worth, loss, outputs, *, width=64, epochs=5, noise=0.7, batch=128):
    """The noise keeps it from learning the subjects of the news, or any one sentence."""
    torch.manual_seed(0)
    cues = torch.tensor(reader.cues(texts)).flatten(1)
    mean, scale = cues.mean(0), cues.std(0) + 1e-3
    cues, targets, worth = (cues - mean) / scale, torch.tensor(targets), torch.tensor(worth).float()
    network = classifier(len(mean), width, outputs)
    steps, jitter = max(len(cues) // batch, 1), noise * torch.randn(4096, len(mean))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=1.0, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=epochs * steps)
    for _ in range(epochs):
        for some in torch.randperm(len(cues)).tensor_split(steps):
            first = int(torch.randint(len(jitter) - len(some), ()))
            optimiser.zero_grad()
            scores = network(cues[some] + jitter[first : first + len(some)])
            (loss(scores, targets[some]) @ worth[some] / batch).backward()
            optimiser.step()
            schedule.step()
    return as_classifier(network, reader.name, mean.numpy(), scale.numpy())


def as_classifier(network, encoder, mean, scale):
    return Classifier(np.array(encoder), mean, scale, packed(network[:1])[0], packed(network[-1:])[0])


def binary(scores, targets):
    """A target for each output. One that is negative does not count."""
    targets = targets.float().reshape(scores.shape)
    return (
        functional.binary_cross_entropy_with_logits(scores, targets, reduction="none") * (targets >= 0)
    ).sum(1)


def roles(scores, targets):
    """Whether a story starts matters most."""
    chances = scores.log_softmax(1)
    start = torch.where(targets == 0, chances[:, 0], chances[:, 1:].logsumexp(1))
    return 0.3 * functional.nll_loss(chances, targets, reduction="none") - start


def roles_and_one_more(scores, targets):
    """The last output is a yes or no, such as whether a sentence starts."""
    return roles(scores[:, :-1], targets[:, 0]) + 0.3 * binary(scores[:, -1:], targets[:, 1])
