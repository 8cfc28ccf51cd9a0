"""Polygon and box consensus of five votes, from an export's JSON to the predictions' JSON. Times are per task."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from crowdkit.aggregation import SegmentationMajorityVote
from ensemble_boxes import weighted_boxes_fusion

from benchmarks.speed.masks import VOTES, export_of, outlines
from benchmarks.speed.timing import COMPARISON, compared, consensus, seconds
from tests.support.simulated import CASES, SIZE, box, result

COLUMNS = COMPARISON


def _polygon_votes(width: int, height: int, seed: int) -> list[list[dict]]:
    points = ((outline * 100 / (width, height)).tolist() for outline in outlines(width, height, seed, corners=40))
    size = {"original_width": width, "original_height": height}
    return [[result("polygonlabels", {"points": ring, "polygonlabels": ["Cat"]}, **size)] for ring in points]


def _rasterised(export: bytes) -> str:
    merged = []
    for task in json.loads(export):
        rows = []
        for annotation in task["annotations"]:
            (region,) = annotation["result"]
            size = np.array([region["original_width"], region["original_height"]])
            ring = (region["value"]["points"] * size / 100).astype(np.int32)
            mask = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [ring], 1).view(bool)
            rows.append((task["id"], annotation["completed_by"], mask))
        (mask,) = SegmentationMajorityVote().fit_predict(pd.DataFrame(rows, columns=["task", "worker", "segmentation"]))
        rings = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        merged.append([{"points": (ring[:, 0] * 100 / size).tolist()} for ring in rings])
    return json.dumps(merged)


def box_votes(objects: int, seed: int, votes: int = VOTES) -> list[list[dict]]:
    rng = np.random.default_rng(seed)
    radius, centres = 15 / objects**0.5, rng.uniform(15, 85, (objects, 2))
    seen = (
        (centres + rng.normal(0, radius / 12, centres.shape))[rng.random(objects) < 0.9].tolist() for _ in range(votes)
    )
    return [
        [
            result("rectanglelabels", box(n, *at, radius) | {"rectanglelabels": ["Cat"]}, f"r{n}", **SIZE)
            for n, at in own
        ]
        for own in map(enumerate, seen)
    ]


def _fused(export: bytes) -> str:
    merged = []
    for task in json.loads(export):
        values = [[region["value"] for region in annotation["result"]] for annotation in task["annotations"]]
        corners = [
            [[v["x"] / 100, v["y"] / 100, (v["x"] + v["width"]) / 100, (v["y"] + v["height"]) / 100] for v in own]
            for own in values
        ]
        ones = [[1] * len(own) for own in values]
        boxes, scores, _ = weighted_boxes_fusion(corners, ones, ones)
        kept = (100 * boxes[scores >= 0.5]).tolist()
        merged.append([{"x": x, "y": y, "width": right - x, "height": bottom - y} for x, y, right, bottom in kept])
    return json.dumps(merged)


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    for width, height, count in ((640, 480, 100), (1920, 1080, 40), (4000, 3000, 10)):
        export = export_of([_polygon_votes(width, height, seed) for seed in range(count)])
        ours = seconds(partial(consensus, export, CASES["polygons"].config)) / count
        peer = {"OpenCV, crowd-kit": seconds(partial(_rasterised, export)) / count}
        yield compared(f"polygons, {width} x {height}", ours, peer, 10)
    for objects, count in ((3, 500), (30, 100), (500, 5)):
        export = export_of([box_votes(objects, seed) for seed in range(count)])
        ours = seconds(partial(consensus, export, CASES["boxes"].config)) / count
        peer = {"ensemble-boxes": seconds(partial(_fused, export)) / count}
        yield compared(f"boxes, {objects} objects", ours, peer, 2)
