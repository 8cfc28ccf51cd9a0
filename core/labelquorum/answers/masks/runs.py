"""A mask as runs, so that it costs its outline and not its area.

A pixel's position is `y * ROW + x`. `Runs` holds the start and the end of each run in turn, in rising order. Runs
do not touch, and none passes the end of its row.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from labelquorum.answers.objects.compiled import F, kernel
from labelquorum.stats.arrays import Ints

Runs = Ints
Pixels = NDArray[np.uint8]
Size = tuple[int, int]
"""Width and height."""

# Twice the widest image, so that a step off one side of a row never lands in another.
ROW_BITS = 17
ROW = 1 << ROW_BITS
COLUMN = ROW - 1
EMPTY: Runs = np.empty(0, np.int64)


def inlined(function: F) -> F:
    """A part of a kernel, which would cost more to call than to run."""
    return cast(F, njit(inline="always", error_model="numpy")(function))


unsigned = np.uint64
"""An index of this type spares a kernel the test for a negative one."""


class Stack(NamedTuple):
    """Several masks end to end, as kernels take them."""

    edges: Ints
    offsets: Ints
    """Mask i is `edges[offsets[i] : offsets[i + 1]]`."""

    def masks(self) -> list[Runs]:
        cuts, edges = self.offsets.tolist(), self.edges
        return [edges[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1)]


class Box(NamedTuple):
    """`right` and `bottom` are one past the last pixel."""

    left: int
    top: int
    right: int
    bottom: int

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


def stack(masks: Sequence[Runs]) -> Stack:
    return Stack(np.concatenate([EMPTY, *masks]), np.array([0, *accumulate(map(len, masks))]))


@kernel
def area(runs: Runs) -> int:
    total = 0
    for i in range(0, len(runs) - 1, 2):
        total += runs[i + 1] - runs[i]
    return total


def same(first: Runs, second: Runs) -> bool:
    return len(first) == len(second) and first.tobytes() == second.tobytes()


def bounds(edges: Ints) -> Box:
    """The box around one mask or a stack's edges, which are not empty."""
    return Box(*_bounds(edges))


@kernel
def _bounds(edges: Ints) -> tuple[int, int, int, int]:
    left, right, first, last = ROW, 0, ROW * ROW, 0
    for edge in edges:
        left, right, first, last = (
            min(left, edge & COLUMN),
            max(right, edge & COLUMN),
            min(first, edge),
            max(last, edge),
        )
    return left, first >> ROW_BITS, right, (last >> ROW_BITS) + 1


def from_pixels(pixels: NDArray[np.uint8] | NDArray[np.bool_], left: int = 0, top: int = 0) -> Runs:
    """`pixels` holds 0 and 1, and its corner lies at (left, top)."""
    height, width = pixels.shape
    padded = canvas(width, height)
    padded[:, :width] = pixels
    return from_canvas(padded, left, top)


def canvas(width: int, height: int) -> Pixels:
    """Blank pixels to draw 1 on. Each row has blank ones to spare, up to a whole number of 8-byte words."""
    return np.zeros((height, (width + 8) & ~7), np.uint8)


def from_canvas(pixels: Pixels, left: int, top: int) -> Runs:
    words, runs = pixels.view(np.int64), np.empty(4 * len(pixels) + 8, np.int64)
    count = _scan(words, top * ROW + left, runs)
    if count > len(runs):
        runs = np.empty(count, np.int64)
        _scan(words, top * ROW + left, runs)
    return runs[:count]


@kernel
def _scan(words: Ints, corner: int, runs: Runs) -> int:
    """Count the edges, and write those that fit. Eight pixels like the one before them are passed at once."""
    count = same = 0
    for y in range(words.shape[0]):
        for x in range(words.shape[1]):
            word = words[y, x]
            if word == same:
                continue
            changed = word ^ (word << 8 | count & 1)
            while changed:
                # Times the lowest set bit, this constant has that bit's pixel in its top byte.
                pixel = (changed & -changed) * 0x0001020304050607 >> 56
                if count < len(runs):
                    runs[unsigned(count)] = corner + y * ROW + 8 * x + pixel
                count, changed = count + 1, changed & changed - 1
            same = 0x0101010101010101 * (count & 1)
    return count


def to_pixels(runs: Runs, box: Box) -> Pixels:
    """The part of a mask that lies in the box, as 0 and 1."""
    return _paint(runs, *box)


@kernel
def _paint(runs: Runs, left: int, top: int, right: int, bottom: int) -> Pixels:
    pixels = np.zeros((bottom - top, right - left), np.uint8)
    for i in range(0, len(runs) - 1, 2):
        y = runs[i] >> ROW_BITS
        if top <= y < bottom:
            for x in range(max(runs[i] & COLUMN, left), min(runs[i + 1] & COLUMN, right)):
                pixels[unsigned(y - top), unsigned(x - left)] = 1
    return pixels


def clipped(runs: Runs, box: Box) -> Runs:
    """The part of a mask that lies in the box."""
    first, last = np.searchsorted(runs, (box.top * ROW, box.bottom * ROW))
    rows = runs[first:last].reshape(-1, 2)
    inside = (rows & ~COLUMN) + (rows & COLUMN).clip(box.left, box.right)
    return np.ravel(inside[inside[:, 0] < inside[:, 1]])


def rescaled(runs: Runs, old: Size, new: Size) -> Runs:
    """Each new pixel takes the value of the old pixel under its centre."""
    source = (2 * np.arange(new[1]) + 1) * old[1] // (2 * new[1])
    first, last = np.searchsorted(runs, source * ROW), np.searchsorted(runs, (source + 1) * ROW)
    counts = last - first
    taken = runs[np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)]
    columns = (2 * (taken & COLUMN) * new[0] + old[0] - 1) // (2 * old[0])
    # Edges that fall together cancel in pairs: a run or a gap has shrunk to nothing.
    edges, times = np.unique(np.repeat(np.arange(new[1]) * ROW, counts) + columns, return_counts=True)
    return np.compress(times % 2 == 1, edges)


def pack(runs: Runs) -> bytes:
    """About one byte an edge: each is stored as its step from the same edge of the run before."""
    return _pack(runs).tobytes()


def unpack(packed: Sequence[bytes]) -> Stack:
    return Stack(*_unpack(b"".join(packed), np.array([0, *accumulate(map(len, packed))])))


@kernel
def _pack(runs: Runs) -> Pixels:
    """A step is a varint of its zigzag-coded columns and two bits of rows. From 3 rows on, a second varint follows."""
    packed = np.empty(6 * len(runs), np.uint8)
    size = before = last = 0
    for edge in runs:
        across, down = (edge & COLUMN) - (before & COLUMN), ((edge >> ROW_BITS) - (before >> ROW_BITS)) & COLUMN
        before, last = last, edge
        size = _put_varint(packed, size, ((across << 1) ^ (across >> 63)) << 2 | min(down, 3))
        if down >= 3:
            size = _put_varint(packed, size, down)
    return packed[:size]


@inlined
def _put_varint(packed: Pixels, at: int, number: int) -> int:
    while number >= 128:
        packed[unsigned(at)] = number & 127 | 128
        at, number = at + 1, number >> 7
    packed[unsigned(at)] = number
    return at + 1


@kernel
def _unpack(packed: bytes, cuts: Ints) -> tuple[Ints, Ints]:
    edges, offsets = np.empty(len(packed), np.int64), np.zeros(len(cuts), np.int64)
    count = 0
    for mask in range(len(cuts) - 1):
        before = last = number = shift = 0
        far = False
        for i in range(unsigned(cuts[mask]), unsigned(cuts[mask + 1])):
            number |= (packed[i] & 127) << shift
            if packed[i] >= 128:
                shift += 7
                continue
            if far:
                before, far = before + ((number - 3) << ROW_BITS), False
            else:
                before += ((number >> 3) ^ -((number >> 2) & 1)) + ((number & 3) << ROW_BITS)
                far = number & 3 == 3
            number = shift = 0
            if not far:
                edges[unsigned(count)] = before
                count, before, last = count + 1, last, before
        count -= count & 1
        offsets[mask + 1] = count
    return edges[:count], offsets
