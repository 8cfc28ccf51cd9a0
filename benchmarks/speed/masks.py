"""Brush consensus of five votes, from an export's JSON to the predictions' JSON. Times are per task."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import label_studio_brush_rle_rs as rust
import numpy as np
import SimpleITK
from label_studio_sdk.converter import brush as sdk

from benchmarks.speed.timing import COMPARISON, compared, consensus, seconds
from labelquorum.settings import Settings
from tests.support.simulated import CASES, result

COLUMNS = COMPARISON
VOTES = 5
# Width, height, whether edges are anti-aliased as the editor's are, and tasks for us. The peers get every tenth.
INPUTS = ((512, 512, False, 100), (1024, 1024, False, 50), (1024, 1024, True, 50), (4000, 3000, False, 10))
RUST = SimpleNamespace(
    decode_rle=lambda rle: rust.decode_rle(rle, False), encode_rle=lambda flat: rust.encode_rle(flat, 8, [3, 4, 8, 16])
)
TARGETS = {"majority": 100, "topological": 100, "hybrid": 40, "staple": 100}


def outlines(width: int, height: int, seed: int, corners: int = 120) -> Iterator[np.ndarray]:
    """Five noisy tracings, in pixels, of one irregular object that covers about a fifth of the image."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)

    def waves(size: float) -> np.ndarray:
        return sum(rng.normal(0, size / k) * np.sin(k * angles + rng.uniform(0, 7)) for k in range(1, 7))

    true, centre = 0.25 + waves(0.03), rng.uniform(0.45, 0.55, 2)
    for _ in range(VOTES):
        yield (centre + (true + waves(0.01))[:, None] * np.c_[np.cos(angles), np.sin(angles)]) * (width, height)


def export_of(votes_by_task: list[list[list[dict]]]) -> bytes:
    tasks = [
        {
            "id": task,
            "data": {},
            "annotations": [{"completed_by": k, "result": vote} for k, vote in enumerate(votes, 1)],
        }
        for task, votes in enumerate(votes_by_task, 1)
    ]
    return json.dumps(tasks, separators=(",", ":")).encode()


def brush_votes(width: int, height: int, soft: bool, seed: int) -> list[list[dict]]:
    votes = []
    for outline in outlines(width, height, seed):
        mask = np.zeros((height, width), np.uint8)
        cv2.fillPoly(mask, [outline.astype(np.int32)], 255, cv2.LINE_AA if soft else cv2.LINE_8)
        value = {"format": "rle", "rle": sdk.mask2rle(mask), "brushlabels": ["Cat"]}
        votes.append([result("brushlabels", value, original_width=width, original_height=height)])
    return votes


def _majority(masks: list[np.ndarray]) -> np.ndarray:
    return 2 * np.sum(masks, axis=0, dtype=np.uint8) > len(masks)


def _staple(masks: list[np.ndarray]) -> np.ndarray:
    images = [SimpleITK.GetImageFromArray(mask.view(np.uint8)) for mask in masks]
    return SimpleITK.GetArrayFromImage(SimpleITK.STAPLE(images, 1.0)) > 0.5


def _peer(export: bytes, codec: object, vote: Callable[[list[np.ndarray]], np.ndarray]) -> str:
    merged = []
    for task in json.loads(export):
        regions = [annotation["result"][0] for annotation in task["annotations"]]
        shape = regions[0]["original_height"], regions[0]["original_width"], 4
        masks = [np.asarray(codec.decode_rle(r["value"]["rle"])).reshape(shape)[:, :, 3] > 127 for r in regions]
        rle = codec.encode_rle(np.repeat(vote(masks).ravel().view(np.uint8) * 255, 4))
        merged.append([regions[0] | {"value": regions[0]["value"] | {"rle": list(rle)}}])
    return json.dumps(merged)


def rows(data: Path | None) -> Iterator[tuple[str, ...]]:
    config = CASES["brush"].config
    for width, height, soft, count in INPUTS:
        votes = [brush_votes(width, height, soft, seed) for seed in range(count)]
        export, sample = export_of(votes), export_of(votes[::10])

        def peer(codec: object, vote: Callable, sample: bytes = sample, tasks: int = count // 10) -> float:
            return seconds(partial(_peer, sample, codec, vote)) / tasks

        majority = {"SDK codec, NumPy": peer(sdk, _majority), "Rust codec, NumPy": peer(RUST, _majority)}
        staple = {"SDK codec, SimpleITK": peer(sdk, _staple)}
        both = consensus(sample, config, Settings(mask_method="majority")), _peer(sample, RUST, _majority)
        ours, theirs = (sdk.decode_rle(json.loads(output)[0][0]["value"]["rle"]) for output in both)
        assert np.array_equal(ours, theirs), "the two majorities differ"
        for method, target in TARGETS.items():
            taken = seconds(partial(consensus, export, config, Settings(mask_method=method))) / count
            work = f"`{method}`, {width} x {height}{', soft edges' if soft else ''}"
            yield compared(work, taken, staple if method == "staple" else majority, target)
