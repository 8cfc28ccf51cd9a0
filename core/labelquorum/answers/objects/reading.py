"""A region's labels and the size of its image."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from labelquorum.answers.options import Options
from labelquorum.answers.protocol import UNKNOWN_LABEL, Scene
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_COORDINATE, MAX_IMAGE_SIDE
from labelquorum.results.config import Control
from labelquorum.results.model import Result

Labels = tuple[str, ...]
"""A region's labels, sorted. There may be several, or none."""
Size = tuple[int, int]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]

OTHER_SHAPE = "The annotators saw images of different shapes; their regions are compared in percent of the image"

# Resizing rounds each side to a whole pixel.
_ROUNDING_PIXELS = 1
_MOST_REMEMBERED = 10_000


class Labelled(Struct, kw_only=True, gc=False):
    """The base of a region's `value`."""

    labels: tuple[str, ...] | None = None


Value = TypeVar("Value", bound=Labelled)


class RegionReader(Generic[Value]):
    def __init__(self, control: Control, shape: type[Value]) -> None:
        key = control.tag if control.tag.endswith("labels") else "labels"
        field = ("labels", tuple[str, ...] | None, msgspec.field(default=None, name=key))
        keyed = msgspec.defstruct(shape.__name__, [field], bases=(shape,), kw_only=True)
        self._decode: Callable[[Raw | bytes], Any] = msgspec.json.Decoder(keyed).decode
        self._control = control.name
        self._options = Options(control)
        self._seen: dict[tuple[str, ...], tuple[Labels, Labels]] = {}

    def read(self, result: Result, scene: Scene, text: bytes | None = None) -> tuple[Value, Labels]:
        """Call it under `Scene.each`. Labels that the config lacks are kept, and noted. `text` stands for the value."""
        value: Value = self._decode(text or result.value)
        stored = result.labels or value.labels or ()
        labels, unknown = self._seen.get(stored) or self._look_up(stored)
        for label in unknown:
            scene.note(UNKNOWN_LABEL, f"{self._control}: {label}")
        return value, labels

    def _look_up(self, stored: tuple[str, ...]) -> tuple[Labels, Labels]:
        labels = tuple(sorted({self._options.path(label)[0] for label in stored}))
        found = labels, tuple(label for label in labels if self._options.is_unknown((label,)))
        if len(self._seen) < _MOST_REMEMBERED:
            self._seen[stored] = found
        return found


def size_of(result: Result) -> Size | None:
    """None if the result does not say, as imported ones may not."""
    return _size(result.original_width, result.original_height)


@lru_cache(maxsize=64)
def _size(width: float | None, height: float | None) -> Size | None:
    if not width or not height:
        return None
    if not (1 <= width <= MAX_IMAGE_SIDE and 1 <= height <= MAX_IMAGE_SIDE):
        raise MalformedResultError(f"each side of an image must be from 1 to {MAX_IMAGE_SIDE:,} pixels")
    return round(width), round(height)


def same_shape(one: Size, other: Size) -> bool:
    """Whether one image can be the other, resized."""
    return abs(one[0] * other[1] - one[1] * other[0]) <= _ROUNDING_PIXELS * max(*one, *other)


def commonest(sizes: Sequence[Size]) -> Size:
    """The size that most votes give, else the largest."""
    if 2 * sizes.count(sizes[0]) > len(sizes):
        return sizes[0]
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size], size[0] * size[1], size))


def common_size(sizes: Sequence[Size | None], control: Control, scene: Scene) -> Size | None:
    """The commonest size. Sizes of another shape are noted."""
    if not sizes or sizes.count(sizes[0]) == len(sizes):
        return sizes[0] if sizes else None
    given = [size for size in sizes if size]
    common = commonest(given)
    for size in dict.fromkeys(given):
        if not same_shape(size, common):
            scene.note(OTHER_SHAPE, f"{control.name}: {size[0]} x {size[1]} against {common[0]} x {common[1]}")
    return common
