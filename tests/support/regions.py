"""Small hand-made votes of boxes, points and spans."""

from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.simulated import CASES, result

BOXES = CASES["boxes"].config


def sized(size):
    return {"original_width": size[0], "original_height": size[1], "image_rotation": 0} if size else {}


def box(x, y, width=10, height=10, rotation=0, labels=("Cat",), size=(400, 300), region=None, **more):
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation, "rectanglelabels": list(labels)}
    return result("rectanglelabels", value, region or f"{x},{y}", **sized(size) | more)


def point(x, y, label="Cat", size=(1000, 500), region=None, **more):
    value = {"x": x, "y": y, "width": 0.2, "keypointlabels": [label]}
    return result("keypointlabels", value, region or f"{label} {x},{y}", **sized(size) | more)


def span(start, end, label="Cat", tag="labels", region=None, **value):
    return result(tag, {"start": start, "end": end, tag: [label], **value}, region or f"{start}-{end}-{label}")


class Vote:
    """The outcome of one task."""

    def __init__(self, config, *votes, data=None, **settings):
        self.analysis = analysis_of(config, [task_with(*votes, data=data)], **settings)
        merged = self.analysis.merged[1]
        self.results, self.verdict = as_json(merged.result), merged.verdict
        self.values = [one["value"] for one in self.results if "value" in one]
        self.left_out = self.analysis.summaries[0].left_out
        self.reasons = [entry.reason for entry in self.left_out]
