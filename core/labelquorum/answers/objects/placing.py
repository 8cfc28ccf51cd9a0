"""Shapes for the objects of a consensus, such that no two collide where no vote's do."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from labelquorum.answers.objects.crowding import Pairs
from labelquorum.answers.objects.decide import Found

Shape = TypeVar("Shape")


def place(
    ranked: Sequence[Found],
    voters: int,
    neighbours: Pairs,
    options: Callable[[Found], Sequence[Shape]],
    collide: Callable[[Shape, Shape], bool],
    firm: Callable[[Found], bool] = lambda found: False,
) -> dict[int, Shape | None]:
    """A shape for each object that has a neighbour in `ranked`, by index, or None if there is no room for it.

    Objects choose in the order given, each the first of its `options` that is free. Unless it is `firm`, one that can
    leaves room for its neighbours that most voters marked.
    """
    by_index = {found.index: found for found in ranked}
    near: dict[int, list[int]] = defaultdict(list)
    for one, other in neighbours:
        if one in by_index and other in by_index:
            near[one].append(other)
            near[other].append(one)
    free = {index: options(by_index[index]) for index in near}
    placed: dict[int, Shape | None] = {}
    for found in ranked:
        if found.index not in near:
            continue
        waiting = [index for index in near[found.index] if index not in placed and free[index]]
        owed = [] if firm(found) else [index for index in waiting if 2 * len(by_index[index].regions) > voters]
        own = free[found.index]
        roomy = (s for s in own if all(any(not collide(s, other) for other in free[index]) for index in owed))
        shape = placed[found.index] = next(roomy, own[0] if own else None)
        if shape is not None:
            for index in waiting:
                free[index] = [other for other in free[index] if not collide(shape, other)]
    return placed
