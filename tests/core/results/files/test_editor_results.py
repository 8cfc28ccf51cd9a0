"""Annotations drawn in Label Studio's editor. They are not part of the repository, so these tests skip without them."""

import base64
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from label_studio_sdk.converter.brush import decode_rle

import labelquorum

FOLDER = Path(__file__).parents[5] / "shared" / "editor-results"
DRAWN = sorted(path for path in FOLDER.glob("*.json") if path.stem != "protocol_requests")


def opaque(key, value):
    """A mask is encoded anew, without its soft edges, so it is compared by its pixels."""
    if key == "rle":
        alpha = decode_rle(value)[3::4]
    else:
        alpha = cv2.imdecode(np.frombuffer(base64.b64decode(value.split(",")[1]), np.uint8), -1)[..., 3].ravel()
    return np.flatnonzero(alpha >= 128).tolist()


def plain(key, value):
    if key in ("rle", "imageDataURL"):
        return opaque(key, value)
    if isinstance(value, list):
        return [plain(key, entry) for entry in value]
    return round(value, 2) if isinstance(value, float) else value


def contents(results):
    found = [
        (r["from_name"], r["to_name"], r.get("item_index", -1), {k: plain(k, v) for k, v in sorted(r["value"].items())})
        for r in results
    ]
    # A stroke that was erased again marks nothing.
    return sorted((entry for entry in found if entry[3].get("rle") != []), key=str)


@pytest.mark.parametrize(("votes", "configured"), [(2, True), (3, False)])
@pytest.mark.parametrize("path", DRAWN, ids=lambda path: path.stem)
def test_a_unanimous_answer_is_its_own_consensus(tmp_path, path, votes, configured):
    drawn = json.loads(path.read_bytes())
    results = drawn["annotation"]["result"]
    annotations = [{"id": voter, "completed_by": voter, "result": results} for voter in range(1, votes + 1)]
    config = drawn["label_config"] if configured or not results else None
    outcome = labelquorum.analyze([{"id": 1, "data": drawn["data"], "annotations": annotations}], config=config)
    outcome.write(tmp_path)
    assert (outcome.report.left_out, outcome.report.unknown_labels, outcome.report.not_merged) == ((), None, {})
    assert outcome.report.counts.need_review == 0
    assert contents(outcome.consensus[0]["predictions"][0]["result"]) == contents(results)
