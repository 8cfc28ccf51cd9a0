"""One annotator's results as a drawing, and a mask as a result's value."""

import re
import struct
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Literal

import msgspec
import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from labelquorum.answers.masks import rle
from labelquorum.answers.masks.runs import Runs, Size, pack, rescaled, unpack
from labelquorum.answers.objects.reading import Labelled, Labels, RegionReader, commonest, same_shape, size_of
from labelquorum.answers.protocol import Scene
from labelquorum.errors import MalformedResultError
from labelquorum.limits import (
    MAX_IMAGE_PIXELS,
    MAX_IMAGE_SIDE,
    MAX_MASK_RUNS,
    MAX_POLYGON_POINTS,
    MAX_RASTER_PIXELS,
)
from labelquorum.results.config import Control
from labelquorum.results.model import Result

Tool = Literal["brush", "bitmask", "polygon"]

OTHER_SHAPE = "The image had other proportions than for the other votes, so the vote is left out"

# Polygons are in percent, so those that come with no image size can be drawn on any canvas.
_CANVAS = 1_000, 1_000
_RLE_KEY = re.compile(rb'"rle"\s*:\s*\[')


class Region(Struct, frozen=True, array_like=True, order=True, gc=False):
    """Regions sort by content."""

    labels: Labels
    runs: bytes
    """Packed, and not empty."""
    points: bytes = b""
    """A polygon's corners as drawn, if they lie in the image: float64 pairs in percent."""
    id: str = ""


class Drawing(Struct, frozen=True, array_like=True, gc=False):
    regions: tuple[Region, ...] = ()
    size: Size | None = None
    """None if nothing is drawn."""
    stated: bool = True
    """Whether the results gave the size."""

    def content(self) -> list[tuple[Labels, bytes, bytes]]:
        return [(region.labels, region.runs, region.points) for region in self.regions]

    def fitted(self, size: Size) -> "Drawing | None":
        """On an image of that size, or None if it was drawn on one of other proportions."""
        own = self.size
        if own is None or own == size:
            return self
        if self.stated and not same_shape(own, size):
            return None
        masks = unpack([region.runs for region in self.regions]).masks()
        regions = (replace(r, runs=pack(rescaled(m, own, size))) for r, m in zip(self.regions, masks, strict=True))
        return Drawing(tuple(sorted(region for region in regions if region.runs)), size, self.stated)


def common_size(drawings: Sequence[Drawing]) -> Size | None:
    """The commonest of the stated sizes or, if none is stated, of the assumed ones."""
    sizes = [d.size for d in drawings if d.size and d.stated] or [d.size for d in drawings if d.size]
    return commonest(sizes) if sizes else None


class _Value(Labelled, kw_only=True, gc=False):
    rle: tuple[()] | None = None
    """Its numbers are cut out beforehand, for a kernel to read."""
    image: str | None = msgspec.field(default=None, name="imageDataURL")
    points: list[tuple[float, float]] | None = None


class Reader:
    """Reads one annotation at a time, and refuses the regions that would take it past the limits."""

    def __init__(self, control: Control) -> None:
        tag = control.tag.removesuffix("labels")
        self.tool: Tool = "polygon" if tag == "polygon" else "bitmask" if tag == "bitmask" else "brush"
        self._values = RegionReader(control, _Value)

    def read(self, results: Sequence[Result], scene: Scene) -> Drawing:
        budget = _Budget()
        parts = scene.each(results, lambda result: self._part(result, budget, scene))
        if len(parts) == 1 and parts[0].regions:
            return parts[0]
        return _joined([part for part in parts if part.regions], scene)

    def _part(self, result: Result, budget: "_Budget", scene: Scene) -> Drawing:
        """One result as a drawing of its own, which has no region if it is blank."""
        size, points = size_of(result), b""
        stated = size is not None or self.tool == "bitmask"
        if size:
            check_size(*size)
        budget.spend()
        if self.tool == "brush":
            text = bytes(result.value)
            key = _RLE_KEY.search(text)
            start = key.end() if key else 0
            end = text.find(b"]", start) if key else 0
            value, labels = self._values.read(result, scene, text[:start] + text[end:])
            if key is None or value.rle is None or size is None:
                raise MalformedResultError("a brush mask needs `rle`, `original_width` and `original_height`")
            runs = rle.decode(text, start, end, size)
        else:
            value, labels = self._values.read(result, scene)
            if self.tool == "bitmask":
                runs, size = _bitmask(value, budget)
            else:
                size = size or _CANVAS
                runs, points = _polygon(value, size, budget)
        budget.spend(runs=len(runs) // 2)
        return Drawing((Region(labels, pack(runs), points, str(result.id)),) if len(runs) else (), size, stated)


class _Budget:
    __slots__ = ("_pixels", "_runs")

    def __init__(self) -> None:
        self._pixels = self._runs = 0

    def spend(self, pixels: int = 0, runs: int = 0) -> None:
        """Pixels are asked for before they are drawn. Runs are known only afterwards, so they count even if refused."""
        self._runs += runs
        if self._runs > MAX_MASK_RUNS:
            raise MalformedResultError(f"the annotation's masks have over {MAX_MASK_RUNS:,} runs")
        if self._pixels + pixels > MAX_RASTER_PIXELS:
            raise MalformedResultError(f"the annotation's regions take over {MAX_RASTER_PIXELS:,} pixels to draw")
        self._pixels += pixels


def _bitmask(value: _Value, budget: _Budget) -> tuple[Runs, Size]:
    from labelquorum.answers.masks import bitmaps

    png, size = bitmaps.unwrap(value.image or "")
    check_size(*size)
    budget.spend(size[0] * size[1])
    return bitmaps.decode(png), size


def _polygon(value: _Value, size: Size, budget: _Budget) -> tuple[Runs, bytes]:
    from labelquorum.answers.masks import polygons

    if not value.points or not 3 <= len(value.points) <= MAX_POLYGON_POINTS:
        raise MalformedResultError(f"a polygon needs from 3 to {MAX_POLYGON_POINTS:,} `points`")
    points = struct.pack(f"{2 * len(value.points)}d", *chain.from_iterable(value.points))
    corners, box, inside = polygons.place(np.frombuffer(points).reshape(-1, 2), size)
    width, height = box.right - box.left, box.bottom - box.top
    budget.spend(width * height + len(corners) * (width + height))
    return polygons.fill(corners, box), points if inside else b""


def _joined(parts: list[Drawing], scene: Scene) -> Drawing:
    size = common_size(parts)
    if size is None:
        return Drawing()
    regions: list[Region] = []
    for part in parts:
        if fitted := part.fitted(size):
            regions += fitted.regions
        else:
            scene.note("The region's image had other proportions than the rest", f"region {part.regions[0].id}")
    return Drawing(tuple(sorted(regions)), size, any(part.stated for part in parts))


def check_size(width: int, height: int) -> None:
    if not (1 <= width <= MAX_IMAGE_SIDE and 1 <= height <= MAX_IMAGE_SIDE and width * height <= MAX_IMAGE_PIXELS):
        raise MalformedResultError(
            f"an image of {width:,} x {height:,} is outside the limits of 1 to {MAX_IMAGE_SIDE:,} pixels a side "
            f"and {MAX_IMAGE_PIXELS:,} in all"
        )


def values_of(mask: Runs, size: Size, tool: Tool, points: bytes, exact: Runs) -> list[Mapping[str, object]]:
    """A mask as the values of results: one, or a polygon for each piece.

    `points` is a polygon that gave this mask, if any did. A traced one is true to the mask on the pixels of `exact`.
    """
    if tool == "brush":
        return [{"format": "rle", "rle": Raw(rle.encode(mask, size))}]
    from labelquorum.answers.masks import bitmaps, tracing

    if tool == "bitmask":
        return [{"imageDataURL": bitmaps.encode(mask, size)}]
    shapes = [np.frombuffer(points).reshape(-1, 2)] if points else tracing.polygons(mask, size, exact)
    return [{"points": shape.tolist(), "closed": True} for shape in shapes]
