"""Which images need review: those in which a sizeable area hangs on a tie, or the model doubts a whole object."""

from collections import defaultdict
from itertools import compress

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.masks.image import ImageVotes
from labelquorum.answers.masks.overlay import eroded, marked_by, union, without
from labelquorum.answers.masks.runs import area, stack
from labelquorum.answers.masks.summary import Survey
from labelquorum.answers.masks.topology import SPECK_AREA
from labelquorum.answers.objects.marks import Marks

# Along a border between classes, no label may have a majority for about this many pixels to either side.
_BORDER = 3
# A task needs review once ties decide this share of its paint, borders aside.
_TIED_SHARE = 0.01


def hangs_on_ties(votes: ImageVotes, tied_parts: int) -> bool:
    """Whether ties decide much of the paint. `tied_parts` is the area of the parts that half of the seats drew."""
    tied = tied_parts + _tied_objects(votes) + _tied_labels(votes)
    return tied > 0 and tied > _TIED_SHARE * sum([piece.area for piece in votes.pieces]) / votes.seats


def _tied_objects(votes: ImageVotes) -> int:
    """The area of the objects, specks aside, that half of the seats drew where the others left a blank."""
    if votes.seats % 2:
        return 0
    seats: dict[int, set[int]] = defaultdict(set)
    for piece in votes.pieces:
        seats[piece.cluster].add(piece.seat)
    halves = ([votes.pieces[piece] for piece in own] for own in votes.objects if 2 * len(own) == votes.seats)
    areas = (min([p.area for p in own]) for own in halves if all(len(seats[p.cluster]) <= len(own) for p in own))
    return sum([pixels for pixels in areas if pixels > SPECK_AREA])


def _tied_labels(votes: ImageVotes) -> int:
    """The area that most seats painted, but where no label has a majority."""
    if len(votes.summary.labels) < 2:
        return 0
    drawings = stack([union(own) for own in votes.by_seat(range(len(votes.pieces)))])
    painted = marked_by(drawings, votes.seats // 2 + 1)
    return area(eroded(without(painted, union([votes.majority(labels) for labels in votes.summary.labels])), _BORDER))


def without_fragments(survey: Survey) -> Marks:
    """The marks less the objects that have no majority of their own, in a cluster that most seats painted in.

    Such an object is a fragment of a split, or a merge. The pixel vote settles it, whatever the model makes of it.
    """
    marks, cluster = survey.marks, survey.pieces[:, -1].astype(np.int64)
    seats = np.bincount(np.unique(cluster * marks.voters + marks.voter) // marks.voters)
    settled = np.bincount(marks.object, 2 * seats[cluster] > marks.voters) > 0
    whole = (2 * np.bincount(marks.object) > marks.voters) | ~settled
    kept = whole[marks.object]
    return replace(
        marks,
        objects=int(whole.sum()),
        voter=marks.voter[kept],
        object=(np.cumsum(whole) - 1)[marks.object[kept]],
        labels=tuple(compress(marks.labels, kept)),
        ids=tuple(compress(marks.ids, kept)),
        overlap=marks.overlap[kept],
    )
