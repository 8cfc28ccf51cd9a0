"""The methods that decide each label's layer as a whole. Each takes one mask per voter, empty ones included."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from labelquorum.answers.masks.overlay import at_least, intersections, levels, marked_by, union
from labelquorum.answers.masks.runs import Box, Runs, Size, Stack, bounds, clipped, stack
from labelquorum.answers.objects.compiled import kernel
from labelquorum.stats.arrays import Bools, Floats, Ints
from labelquorum.stats.grouping import sums

# The local vote cuts what was marked into this many cells along its longer side. A window is 3 x 3 cells.
_CELLS = 12
# Sums of distances that differ by less are equal but for rounding.
_EQUAL = 1e-9
_STAPLE_ROUNDS = 200
_STAPLE_SETTLED = 1e-7


def majority(masks: Stack) -> Runs:
    """The pixels that at least half of the voters marked."""
    return marked_by(masks, len(masks.offsets) // 2)


def medoid(shared: Ints, preference: Sequence[int]) -> tuple[int, bool]:
    """The topological vote: the mask with the least summed Jaccard distance to the others, and whether it is a tie.

    `shared` is the table of `overlay.intersections`. A tie goes to the first in `preference`.
    """
    closeness = _closeness(shared).tolist()
    least = max(closeness) - _EQUAL
    winner, *rivals = [i for i in preference if closeness[i] >= least]
    return winner, any(2 * shared[i, winner] != shared[i, i] + shared[winner, winner] for i in rivals)


@kernel
def _closeness(shared: Ints) -> Floats:
    closeness = np.zeros(len(shared))
    for i in range(len(shared)):
        for j in range(len(shared)):
            either = shared[i, i] + shared[j, j] - shared[i, j]
            closeness[i] += shared[i, j] / either if either else 1.0
    return closeness


def local_topological(masks: Stack, preference: Sequence[int]) -> Runs:
    """Each cell of a grid is copied from the mask that wins the topological vote in the window around it."""
    each, whole = masks.masks(), bounds(masks.edges)
    side = -(-max(whole.right - whole.left, whole.bottom - whole.top) // _CELLS)
    columns, rows = range(whole.left, whole.right + side, side), range(whole.top, whole.bottom + side, side)
    cells = [
        [[clipped(mask, Box(left, top, right, bottom)) for mask in each] for left, right in pairwise(columns)]
        for top, bottom in pairwise(rows)
    ]
    shared = np.array([[intersections(stack(cell)) for cell in row] for row in cells])
    # Ties go to the winner over the whole image, so that there are no more seams than the votes call for.
    overall = medoid(shared.sum(axis=(0, 1)), preference)[0]
    order = sorted(preference, key=lambda seat: seat != overall)
    return union(
        [
            cell[medoid(shared[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].sum(axis=(0, 1)), order)[0]]
            for y, row in enumerate(cells)
            for x, cell in enumerate(row)
        ]
    )


def staple(masks: Stack, size: Size) -> Runs:
    """STAPLE (Warfield, Zou and Wells, 2004), on atoms: the sets of pixels with one pattern of votes."""
    each = masks.masks()
    # Distinct powers of two give each pattern its own sum. Past 62 voters, random numbers do so all but certainly.
    codes = 1 << np.arange(len(each)) if len(each) < 63 else np.random.default_rng(0).integers(1, 1 << 53, len(each))
    position, pattern = levels(masks, codes)
    patterns = np.unique(pattern)
    atom = np.searchsorted(patterns, pattern)
    areas = sums(atom[:-1], position[1:] - position[:-1], len(patterns))
    areas[0] = size[0] * size[1] - areas[1:].sum()
    example = np.empty(len(patterns), np.int64)
    example[atom] = position
    votes = np.array([np.searchsorted(mask, example, side="right") & 1 == 1 for mask in each])
    inside = _staple(votes, areas) >= 0.5 - _EQUAL
    inside[0] = False
    return at_least(position, inside[atom].astype(np.int64), 1)


@kernel
def _staple(votes: Bools, areas: Floats) -> Floats:
    """Each atom's chance of being inside. `votes` is (voters, atoms); the prior is the mean share that is marked."""
    voters, atoms = votes.shape
    chance, odds = np.zeros(atoms), np.empty(atoms)
    marked = total = 0.0
    for atom in range(atoms):
        for voter in range(voters):
            chance[atom] += votes[voter, atom] / voters
        marked, total = marked + chance[atom] * areas[atom], total + areas[atom]
    for _ in range(_STAPLE_ROUNDS):
        odds[:] = np.log((marked + _EQUAL) / (total - marked + _EQUAL))
        for voter in range(voters):
            hit = missed = stray = blank = _EQUAL
            for atom in range(atoms):
                inside, outside = chance[atom] * areas[atom], (1 - chance[atom]) * areas[atom]
                if votes[voter, atom]:
                    hit, stray = hit + inside, stray + outside
                else:
                    missed, blank = missed + inside, blank + outside
            scale = (stray + blank) / (hit + missed)
            yes, no = np.log(scale * hit / stray), np.log(scale * missed / blank)
            for atom in range(atoms):
                odds[atom] += yes if votes[voter, atom] else no
        change = 0.0
        for atom in range(atoms):
            updated = 1 / (1 + np.exp(-odds[atom]))
            change, chance[atom] = max(change, abs(updated - chance[atom])), updated
        if change < _STAPLE_SETTLED:
            break
    return chance
