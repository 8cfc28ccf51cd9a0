"""One annotator's results as a drawing, and a mask as a result's value."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec
import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from labelquorum.answers.masks import rle
from labelquorum.answers.masks.runs import Runs, Size, pack, rescaled, unpack
from labelquorum.answers.protocol import UNKNOWN_LABEL, Scene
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

Labels = tuple[str, ...]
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
        # A resized side is rounded, so the proportions may be off by a pixel.
        if self.stated and abs(own[0] * size[1] - own[1] * size[0]) > max(*own, *size):
            return None
        masks = unpack([region.runs for region in self.regions]).masks()
        regions = (replace(r, runs=pack(rescaled(m, own, size))) for r, m in zip(self.regions, masks, strict=True))
        return Drawing(tuple(sorted(region for region in regions if region.runs)), size, self.stated)


def common_size(drawings: Iterable[Drawing]) -> Size | None:
    """The commonest, then the largest. A stated size goes before an assumed one."""
    counts = Counter((drawing.stated, drawing.size) for drawing in drawings if drawing.size)
    if not counts:
        return None
    return max(counts, key=lambda key: (key[0], counts[key], key[1][0] * key[1][1], key[1]))[1]


class _Value(Struct, gc=False):
    rle: tuple[()] | None = None
    """Its numbers are cut out beforehand, for a kernel to read."""
    image: str | None = msgspec.field(default=None, name="imageDataURL")
    points: list[tuple[float, float]] | None = None
    brushlabels: Labels = ()
    bitmasklabels: Labels = ()
    polygonlabels: Labels = ()
    labels: Labels = ()


_decode_value = msgspec.json.Decoder(_Value).decode


def tool_of(control: Control) -> Tool:
    tag = control.tag.removesuffix("labels")
    return "polygon" if tag == "polygon" else "bitmask" if tag == "bitmask" else "brush"


class Reader:
    """Reads one annotation, and refuses the regions that would take it past the limits."""

    __slots__ = ("_pixels", "_runs", "_tool")

    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self._pixels = self._runs = 0

    def read(self, results: Sequence[Result], known: frozenset[str], scene: Scene) -> Drawing:
        parts = [part for part in scene.each(results, self._part) if part.regions]
        drawing = parts[0] if len(parts) == 1 else _joined(parts, scene)
        for label in {label for region in drawing.regions for label in region.labels if known and label not in known}:
            scene.note(UNKNOWN_LABEL, label)
        return drawing

    def _part(self, result: Result) -> Drawing:
        """One result as a drawing of its own, which has no region if it is blank."""
        text, size, points = bytes(result.value), _stated_size(result), b""
        stated = size is not None
        if self._tool == "brush":
            key = _RLE_KEY.search(text)
            end = text.find(b"]", key.end()) if key else 0
            value = _decode_value(text[: key.end()] + text[end:] if key else text)
            if key is None or value.rle is None or size is None:
                raise MalformedResultError("a brush mask needs `rle`, `original_width` and `original_height`")
            self._spend(0)
            runs = rle.decode(text, key.end(), end, size)
        elif self._tool == "bitmask":
            value, stated = _decode_value(text), True
            runs, size = self._bitmask(value)
        else:
            value, size = _decode_value(text), size or _CANVAS
            runs, points = self._polygon(value, size)
        self._runs += len(runs) // 2
        self._spend(0)
        labels = result.labels or value.brushlabels or value.bitmasklabels or value.polygonlabels or value.labels
        region = Region(labels if len(labels) < 2 else tuple(sorted(set(labels))), pack(runs), points, str(result.id))
        return Drawing((region,) if len(runs) else (), size, stated)

    def _bitmask(self, value: _Value) -> tuple[Runs, Size]:
        from labelquorum.answers.masks import bitmaps

        png, size = bitmaps.unwrap(value.image or "")
        check_size(*size)
        self._spend(size[0] * size[1])
        return bitmaps.decode(png), size

    def _polygon(self, value: _Value, size: Size) -> tuple[Runs, bytes]:
        from labelquorum.answers.masks import polygons

        if not 3 <= len(value.points or ()) <= MAX_POLYGON_POINTS:
            raise MalformedResultError(f"a polygon needs from 3 to {MAX_POLYGON_POINTS:,} `points`")
        points = np.array(value.points)
        corners, box = polygons.in_pixels(points, size)
        width, height = max(box.right - box.left, 0), max(box.bottom - box.top, 0)
        self._spend(width * height + len(points) * (width + height))
        return polygons.fill(corners, box), points.tobytes() if points.min() >= 0 and points.max() <= 100 else b""

    def _spend(self, pixels: int) -> None:
        if self._runs > MAX_MASK_RUNS:
            raise MalformedResultError(f"the annotation's masks have over {MAX_MASK_RUNS:,} runs")
        if self._pixels + pixels > MAX_RASTER_PIXELS:
            raise MalformedResultError(f"the annotation's regions take over {MAX_RASTER_PIXELS:,} pixels to draw")
        self._pixels += pixels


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


def _stated_size(result: Result) -> Size | None:
    width, height = result.original_width, result.original_height
    if width is None or height is None:
        return None
    check_size(width, height)
    return round(width), round(height)


def check_size(width: float, height: float) -> None:
    if not (1 <= width <= MAX_IMAGE_SIDE and 1 <= height <= MAX_IMAGE_SIDE and width * height <= MAX_IMAGE_PIXELS):
        raise MalformedResultError(
            f"an image of {width:g} x {height:g} is outside the limits of 1 to {MAX_IMAGE_SIDE:,} pixels a side "
            f"and {MAX_IMAGE_PIXELS:,} in all"
        )


def values_of(mask: Runs, size: Size, tool: Tool, points: bytes = b"") -> list[Mapping[str, object]]:
    """A mask as the values of results: one, or a polygon for each piece. `points` is a polygon that gave this mask."""
    if tool == "brush":
        return [{"format": "rle", "rle": Raw(rle.encode(mask, size))}]
    from labelquorum.answers.masks import bitmaps, polygons

    if tool == "bitmask":
        return [{"imageDataURL": bitmaps.encode(mask, size)}]
    shapes = [np.frombuffer(points).reshape(-1, 2)] if points else polygons.polygons(mask, size)
    return [{"points": shape.tolist(), "closed": True} for shape in shapes]
