"""From the vote on each label to a whole answer that the form could have submitted."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from labelquorum.answers.options import Path

Chosen = tuple[Path, ...]
"""The labels of one answer, sorted."""

# The same few answers come again and again, so what follows from them is kept.
REMEMBERED = 4_096


class LabelVote(NamedTuple):
    """The yes-or-no vote on a label that somebody gave, or on a branch above one."""

    path: Path
    chance: float
    """Of yes."""
    worth: float
    """The chance times the label's cost, rounded so that equal ones compare as equal."""
    won: bool
    lead: float
    """The votes for, less the votes against."""
    doubted: bool


class SetDecision(NamedTuple):
    chosen: Chosen
    score: float
    """The chance of the least certain label."""
    tie: bool
    differs: bool
    """Some label went against its majority."""
    doubted: bool


def settle(answers: Sequence[Chosen], votes: Sequence[LabelVote], most: float, empty_score: float) -> SetDecision:
    """Join the labels that won into one answer.

    It ends only where some voter's answer ends. It has one label if no voter gave more, and keeps to the form's limit
    of `most` labels. `empty_score` is the score if nobody gave any label.
    """
    kept = set(nodes_of(tuple([vote.path for vote in votes if vote.won])))
    tie = _descend(answers, votes, kept)
    parents = {path[:-1] for path in kept}
    ends = kept - parents
    if len(ends) > 1 and all(len(ends_of(answer)) <= 1 for answer in answers):
        ends, tie = _best(ends, 1, answers, votes, tie)
        parents &= nodes_of(tuple(ends))
    # A branch is written beside its leaf only if most voters ticked both.
    labels = ends | {path for path in parents if 2 * sum(path in answer for answer in answers) > len(answers)}
    if len(labels) > most and len(labels) > (limit := max(int(most), *map(len, answers))):
        labels, tie = _best(labels, limit, answers, votes, tie)
    chosen = tuple(sorted(labels))
    nodes = nodes_of(chosen)
    # One wrong pick splits the vote on several labels, so their doubts are not multiplied.
    score = min((vote.chance if vote.path in nodes else 1 - vote.chance for vote in votes), default=empty_score)
    differs = doubted = False
    for vote in votes:
        tie |= vote.lead == 0
        differs |= vote.lead < 0 if vote.path in nodes else vote.lead > 0
        doubted |= vote.doubted
    return SetDecision(chosen, score, tie, differs, differs or doubted)


@lru_cache(REMEMBERED)
def nodes_of(paths: Chosen) -> frozenset[Path]:
    """The labels and all the branches above them."""
    return frozenset(path[:depth] for path in paths for depth in range(1, len(path) + 1))


@lru_cache(REMEMBERED)
def ends_of(paths: Chosen) -> frozenset[Path]:
    """The labels that have none of the others below them."""
    nodes = nodes_of(paths)
    return nodes - {path[:-1] for path in nodes}


def _descend(answers: Sequence[Chosen], votes: Sequence[LabelVote], kept: set[Path]) -> bool:
    """Add the likeliest label below a branch where none won, if most voters went on or none stopped there.

    The root counts as a branch. Tells whether two such labels were equally likely.
    """
    children: dict[Path, list[tuple[float, Path]]] = {}
    for vote in votes:
        children.setdefault(vote.path[:-1], []).append((-vote.worth, vote.path))
    open_ends = children.keys() & ({(), *kept} - {path[:-1] for path in kept})
    if not open_ends:
        return False
    went_on = Counter(chain.from_iterable({path[:-1] for path in nodes_of(answer)} for answer in answers))
    stops, tie = set(chain.from_iterable(ends_of(answer) or [()] for answer in answers)), False
    for end in open_ends:
        branch = end
        while 2 * went_on[branch] > len(answers) or branch not in stops:
            ranked = sorted(children[branch])
            tie = tie or (len(ranked) > 1 and ranked[0][0] == ranked[1][0])
            branch = ranked[0][1]
            kept.add(branch)
    return tie


def _best(
    labels: Collection[Path], count: int, answers: Sequence[Chosen], votes: Sequence[LabelVote], tie: bool
) -> tuple[set[Path], bool]:
    """So many of the labels: first those that keep what everyone gave, then the likeliest. Also updates `tie`."""
    worth = {vote.path: vote.worth for vote in votes}
    ticked_by_all = set(labels).intersection(*answers)
    missing = {vote.path for vote in votes if vote.lead == len(answers)}
    best: set[Path] = set()
    for place in range(count):
        ranked = sorted(
            ((path not in ticked_by_all, -len(missing & nodes_of((path,))), -worth[path]), path)
            for path in labels
            if path not in best
        )
        tie |= place == count - 1 and ranked[0][0] == ranked[1][0]
        best.add(ranked[0][1])
        missing -= nodes_of((ranked[0][1],))
    return best, tie
