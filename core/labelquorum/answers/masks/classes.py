"""The labels of one image, voted on together where their separate votes collide or leave a gap."""

from collections.abc import Sequence

import numpy as np

from labelquorum.answers.masks.overlay import dilated, eroded, marked_by, union, within, without
from labelquorum.answers.masks.runs import EMPTY, Runs, stack
from labelquorum.stats.arrays import Bools, Ints

# The table of labels x seats x stretches is worked through in parts of this many entries.
_TABLE_ENTRIES = 1 << 20
# A rim has no point from which it reaches this many pixels in every direction.
_RIM = 2


def tie_breaking(skills: Sequence[float]) -> list[int]:
    """Weights of the seats under which more seats always win, and as many seats go by their rank in skill."""
    order = sorted(range(len(skills)), key=lambda seat: (skills[seat], -seat))
    return [len(skills) ** 2 + order.index(seat) for seat in range(len(skills))]


def gaps(layers: Sequence[Runs], votes: Sequence[Sequence[Runs]]) -> tuple[Runs, Runs]:
    """Of the pixels that most seats painted and no layer has: those in every drawing, and the others that need a label.

    Only a narrow rim with an agreed label may stay blank, where the vote has moved an outline.
    `votes` is by label, then by seat. An empty vote is no drawing.
    """
    painted = [union(own) for own in zip(*votes, strict=True)]
    most = len(painted) // 2 + 1
    blank = without(marked_by(stack(painted), most), union(layers))
    if not len(blank):
        return blank, blank
    agreed = union([marked_by(stack([within(blank, mask) for mask in layer]), most) for layer in votes])
    rim = without(agreed, dilated(eroded(agreed, _RIM), _RIM))
    drawings = [within(blank, mask) for mask in painted if len(mask)]
    return marked_by(stack(drawings), len(drawings)), without(blank, rim)


def reconciled(
    layers: Sequence[Runs], votes: Sequence[Sequence[Runs]], weights: Ints, fill: Runs = EMPTY
) -> list[Runs]:
    """The layers, changed so that the labels on any pixel are among those that one seat gave it.

    Where they are not, the pixel keeps those of the seat whose labels have most weight behind them. A label that
    everyone gave is in every seat's set, so it stays. Each pixel of `fill` gets the label with most weight.
    """
    disputed = union([marked_by(stack(layers), 2), fill])
    if not len(disputed):
        return list(layers)
    given = [[within(mask, disputed) for mask in layer] for layer in votes]
    claimed = [within(layer, disputed) for layer in layers]
    # Nothing changes between one of these positions and the next.
    cuts = np.unique(np.concatenate([*claimed, *(mask for layer in given for mask in layer)]))
    step = 1 + _TABLE_ENTRIES // (len(layers) * len(weights))
    won = np.hstack([_winners(cuts[at : at + step], claimed, given, weights) for at in range(0, len(cuts), step)])
    changes = np.diff(won, axis=1, prepend=False)
    return [union([without(layer, disputed), cuts[own]]) for layer, own in zip(layers, changes, strict=True)]


def _winners(positions: Ints, claimed: Sequence[Runs], given: Sequence[Sequence[Runs]], weights: Ints) -> Bools:
    """(labels, positions): the labels that each pixel ends up with."""
    claims = np.array([_holds(mask, positions) for mask in claimed])
    votes = np.array([[_holds(mask, positions) for mask in layer] for layer in given])
    support = np.einsum("lsp,s->lp", votes, weights)
    every = np.arange(len(positions))
    unclaimed = every[~claims.any(axis=0)]
    claims[support[:, unclaimed].argmax(axis=0), unclaimed] = True
    best = np.einsum("lsp,lp->sp", votes, support * claims).argmax(axis=0)
    won: Bools = claims & votes[:, best, every]
    return won


def _holds(mask: Runs, positions: Ints) -> Bools:
    inside: Bools = np.searchsorted(mask, positions, side="right") & 1 == 1
    return inside
