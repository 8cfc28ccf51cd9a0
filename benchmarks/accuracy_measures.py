"""How a consensus is held against the truth, for each kind of set. Figures are in percent.

Each measure takes one (found, true) pair of result lists per task. None uses the product's own readers, so that a
fault in those cannot hide itself.
"""

import re
from collections import defaultdict

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

BOX_THRESHOLDS = (0.5, 0.75)
RANGE_THRESHOLDS = (0.5, 0.9)
SUBPIXEL_BITS = 4


def entries(results, key):
    return [result["value"][key] for result in results if key in result["value"]]


def by_label(results):
    grouped = defaultdict(list)
    for result in results:
        grouped[result["value"][result["type"]][0]].append(result["value"])
    return grouped


def right_labels(pairs):
    return np.array([entries(found, "choices") == entries(true, "choices") for found, true in pairs])


def labels(pairs):
    """Accuracy."""
    return {"score": 100 * right_labels(pairs).mean()}


def numbers(pairs):
    """100 less the mean absolute error."""
    found, true = np.array([[entries(side, "number")[0] for side in pair] for pair in pairs]).T
    return {"score": 100 - np.abs(found - true).mean()}


def text(pairs):
    """100 less the mean word error rate, ignoring case and punctuation."""

    def words(results):
        return re.findall(r"[a-z']+", " ".join(line for lines in entries(results, "text") for line in lines).lower())

    rates = [Levenshtein.distance(words(found), words(true)) / len(words(true)) for found, true in pairs]
    return {"score": 100 * (1 - np.mean(rates))}


def spans(pairs):
    """F1 of spans with the same start, end and label."""
    found, true = (
        {
            (task, label, span["start"], span["end"])
            for task, results in enumerate(side)
            for label, values in by_label(results).items()
            for span in values
        }
        for side in zip(*pairs, strict=True)
    )
    return {"score": 100 * 2 * len(found & true) / (len(found) + len(true))}


def boxes(pairs):
    """F1 of one-to-one matches of upright boxes with the same label, averaged over two IoU thresholds."""
    return _matched_f1(pairs, _iou, BOX_THRESHOLDS)


def ranges(pairs):
    """The same for ranges of time."""

    def iou(one, other):
        starts, ends = ([side[key] for side in (one, other)] for key in ("start", "end"))
        return max(0, min(ends) - max(starts)) / (max(ends) - min(starts))

    return _matched_f1(pairs, iou, RANGE_THRESHOLDS)


def _matched_f1(pairs, iou, thresholds):
    matched = 0
    for pair in pairs:
        found, true = map(by_label, pair)
        for label in found.keys() & true.keys():
            overlap = np.array([[iou(one, other) for other in true[label]] for one in found[label]])
            matched += sum((maximum_bipartite_matching(csr_array(overlap >= t)) >= 0).sum() for t in thresholds)
    return {"score": 100 * 2 * matched / len(thresholds) / sum(len(side) for pair in pairs for side in pair)}


def _iou(one, other):
    if one.get("rotation"):
        return 0.0
    common = 1.0
    for start, length in (("x", "width"), ("y", "height")):
        common *= max(0, min(one[start] + one[length], other[start] + other[length]) - max(one[start], other[start]))
    return common and common / (one["width"] * one["height"] + other["width"] * other["height"] - common)


def masks(pairs):
    """Mean IoU of each label's mask, and the share of masks with the truth's numbers of pieces and holes."""
    rows = []
    for pair in pairs:
        shape = pair[1][0]["original_height"], pair[1][0]["original_width"]
        found, true = map(by_label, pair)
        for label in found.keys() | true.keys():
            one, other = _paint(found[label], shape), _paint(true[label], shape)
            overlap = np.count_nonzero(one & other) / max(1, np.count_nonzero(one | other))
            rows.append((overlap, _topology(one) == _topology(other)))
    return dict(zip(("score", "topology"), 100 * np.mean(rows, axis=0), strict=True))


def scenes(pairs):
    """Mean IoU of masks of many objects, and the mean F1 of their connected pieces at an IoU over 0.5."""
    rows = []
    for pair in pairs:
        shape = pair[1][0]["original_height"], pair[1][0]["original_width"]
        one, other = (_paint([result["value"] for result in side], shape) for side in pair)
        (found, first), (true, second) = cv2.connectedComponents(one), cv2.connectedComponents(other)
        shared = np.zeros((found, true))
        np.add.at(shared, (first, second), 1)
        union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        matches = np.count_nonzero((2 * shared > union)[1:, 1:])
        rows.append((np.count_nonzero(one & other) / np.count_nonzero(one | other), 2 * matches / (found + true - 2)))
    return dict(zip(("score", "objects"), 100 * np.mean(rows, axis=0), strict=True))


def _paint(regions, shape):
    from label_studio_sdk.converter.brush import decode_rle  # takes seconds to import

    canvas = np.zeros(shape, np.uint8)
    for region in regions:
        if "points" in region:
            pixels = np.array(region["points"]) / 100 * shape[::-1] - 0.5
            cv2.fillPoly(canvas, [np.rint(pixels * 2**SUBPIXEL_BITS).astype(np.int32)], 1, shift=SUBPIXEL_BITS)
        else:
            canvas[decode_rle(region["rle"])[3::4].reshape(shape) >= 128] = 1
    return canvas


def _topology(mask):
    """The numbers of outer and of inner outlines."""
    _, tree = cv2.findContours(np.pad(mask, 1), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = np.zeros(0) if tree is None else tree[0, :, 3]
    return int((parents < 0).sum()), int((parents >= 0).sum())


MEASURES = {
    "labels": labels,
    "numbers": numbers,
    "text": text,
    "spans": spans,
    "boxes": boxes,
    "ranges": ranges,
    "scenes": scenes,
    "masks": masks,
    "structures": masks,
}
