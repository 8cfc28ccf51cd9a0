"""Small masks as NumPy arrays, and as the results that carry them."""

import json

import cv2
import numpy as np

from labelquorum.answers.masks import polygons, rle
from labelquorum.answers.masks.runs import Box, from_pixels, to_pixels
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CASES, result

SIDE = 120


def blank(height=SIDE, width=SIDE):
    return np.zeros((height, width), np.uint8)


def disc(x, y, radius, thickness=-1, shape=(SIDE, SIDE)):
    return cv2.circle(blank(*shape), (x, y), radius, 1, thickness) > 0


def block(left, top, right, bottom, shape=(SIDE, SIDE)):
    mask = blank(*shape) > 0
    mask[top:bottom, left:right] = True
    return mask


def noise(rng, count=1):
    """Masks of one random size, from single specks to smooth blobs, nearly empty to nearly full."""
    shape, grain = rng.integers(1, 40, 2), int(rng.integers(1, 8))
    fields = (cv2.blur(rng.random(shape), (grain, grain)) for _ in range(count))
    return [field > np.quantile(field, rng.random()) for field in fields]


def grown(mask, reach):
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def dense(runs, shape):
    return to_pixels(runs, Box(0, 0, shape[1], shape[0])) > 0


def pieces_and_holes(mask):
    mask = mask.astype(np.uint8)
    return cv2.connectedComponents(mask)[0] - 1, cv2.connectedComponents(1 - np.pad(mask, 1), connectivity=4)[0] - 2


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def brush(mask, label="Cat", region="r"):
    height, width = mask.shape
    value = {"format": "rle", "rle": json.loads(rle.encode(from_pixels(mask), (width, height))), "brushlabels": [label]}
    return result("brushlabels", value, region, original_width=width, original_height=height)


def polygon(points, label="Cat", region="r", size=(200, 100)):
    value = {"points": points, "closed": True, "polygonlabels": [label]}
    return result("polygonlabels", value, region, original_width=size[0], original_height=size[1])


def painted(region):
    """The pixels of a brush or polygon result."""
    size = region["original_width"], region["original_height"]
    if "points" in region["value"]:
        return dense(polygons.fill(*polygons.place(np.array(region["value"]["points"], float), size)[:2]), size[::-1])
    text = json.dumps(region["value"]["rle"]).encode()
    return dense(rle.decode(text, 1, len(text) - 1, size), size[::-1])


def merged(*votes, case="brush", **settings):
    """The analysis of one task, and its consensus as JSON."""
    analysis = analysis_of(CASES[case].config, [task_with(*votes)], **settings)
    return analysis, as_json(analysis.merged[1].result)
