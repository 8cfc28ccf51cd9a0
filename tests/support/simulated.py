"""A simulated project for every control that is merged, in the shapes that the editor writes.

Each case draws from two generators: `truth` is the same for all votes on a task, `noise` differs for each.
"""

import base64
import random
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 240
NAMES = ("Cat", "Dog", "Bird")
TEXT = "Rain fell on the old harbour while three small boats waited for the morning tide to turn again"
WORDS = TEXT.split()
DATA = {
    "text": TEXT,
    "other": "A second text",
    "html": f"<p>{TEXT}</p>",
    "dialogue": [{"author": "A", "text": TEXT}, {"author": "B", "text": TEXT}],
    "series": {"time": list(range(100)), "level": [i % 7 for i in range(100)]},
    "image": "/static/samples/sample.jpg",
    "images": ["/static/samples/sample.jpg", "/static/samples/sample.jpg"],
    "audio": "/static/samples/game.wav",
    "video": "/static/samples/opossum_snow.mp4",
}
OBJECTS = {
    "text": '<Text name="o" value="$text"/>',
    "html": '<HyperText name="o" value="$html"/>',
    "dialogue": '<Paragraphs name="o" value="$dialogue"/>',
    "series": '<TimeSeries name="o" value="$series" valueType="json" timeColumn="time"><Channel column="level"/>'
    "</TimeSeries>",
    "image": '<Image name="o" value="$image"/>',
    "images": '<Image name="o" valueList="$images"/>',
    "audio": '<Audio name="o" value="$audio"/>',
    "video": '<Video name="o" value="$video"/>',
}
LABELS = "".join(f'<Label value="{name}"/>' for name in NAMES)
CHOICES = "".join(f'<Choice value="{name}"/>' for name in NAMES)
TREE = '<Choice value="Pet"><Choice value="Cat"/><Choice value="Dog"/></Choice><Choice value="Bird"/>'
PATHS = (["Pet", "Cat"], ["Pet", "Dog"], ["Bird"])
SIZE = {"original_width": WIDTH, "original_height": HEIGHT, "image_rotation": 0}


@dataclass(frozen=True)
class Case:
    config: str
    results: Callable[[random.Random, random.Random], list[dict]]

    def tasks(self, count, votes=3, annotators=5, seed=0):
        return [self.task(number, votes, annotators, seed) for number in range(1, count + 1)]

    def task(self, number, votes, annotators, seed):
        team = random.Random(f"{seed} team {number}").sample(range(1, annotators + 1), votes)
        annotations = [
            {"id": number * 1000 + place, "completed_by": annotator, "result": self.vote(number, annotator, seed)}
            for place, annotator in enumerate(team)
        ]
        data = {key: value for key, value in DATA.items() if f'"${key}"' in self.config}
        return {"id": number, "data": data, "annotations": annotations}

    def vote(self, task, annotator, seed=0):
        return self.results(random.Random(f"{seed} {task}"), random.Random(f"{seed} {task} {annotator}"))


def result(tag, value, region="r", name="c", **more):
    return {"id": region, "from_name": name, "to_name": "o", "type": tag, "value": value, **more}


def pick(options, truth, noise):
    right = truth.choice(options)
    return right if noise.random() < 0.8 else noise.choice(options)


def view(on, controls):
    return f"<View>{OBJECTS[on]}{controls}</View>"


def whole(tag, value, attributes="", children=""):
    config = view("text", f'<{tag} name="c" toName="o" {attributes}>{children}</{tag}>')
    return Case(config, lambda truth, noise: [result(tag.lower(), value(truth, noise))])


def several(truth, noise):
    return {"choices": sorted({pick(NAMES, truth, noise), pick(NAMES, truth, noise)})}


def transcript(truth, noise):
    words = [pick(WORDS, truth, noise) for _ in range(12)]
    return {"text": [" ".join(words).capitalize() + "."]}


def objects(truth, noise):
    """(slot, label, x, y, radius) in percent, of up to three objects that lie apart. The first is never missed."""
    for slot in range(3):
        label, y, radius = pick(NAMES, truth, noise), truth.uniform(25, 75), truth.uniform(7, 11)
        if slot == 0 or noise.random() < 0.85:
            yield slot, label, 18 + 32 * slot + noise.gauss(0, 0.7), y + noise.gauss(0, 0.7), radius


def box(slot, x, y, radius):
    return {"x": x - radius, "y": y - radius, "width": 2 * radius, "height": 2 * radius, "rotation": 0}


def polygon(slot, x, y, radius):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return {"points": (radius * np.c_[np.cos(angles), np.sin(angles)] + (x, y)).tolist(), "closed": True}


def disc(x, y, radius):
    centre = round(x * WIDTH / 100), round(y * HEIGHT / 100)
    return cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), centre, round(radius * WIDTH / 100), 255, -1)


def brush(slot, x, y, radius):
    from label_studio_sdk.converter.brush import mask2rle

    return {"format": "rle", "rle": [int(byte) for byte in mask2rle(disc(x, y, radius))]}


def bitmask(slot, x, y, radius):
    png = cv2.imencode(".png", np.dstack([np.zeros((HEIGHT, WIDTH, 3), np.uint8), disc(x, y, radius)]))[1]
    return {"imageDataURL": "data:image/png;base64," + base64.b64encode(png.tobytes()).decode()}


def words(slot, x, y, radius):
    first = 6 * slot + int(y) % 2
    start = len(" ".join([*WORDS[:first], ""]))
    text = " ".join(WORDS[first : 6 * slot + 3])
    return {"start": start, "end": start + len(text), "text": text}


def within(node):
    def shape(*where):
        span = words(*where)
        return {
            "start": node,
            "end": node,
            "startOffset": span["start"],
            "endOffset": span["end"],
            "text": span["text"],
        }

    return shape


def hypertext(*where):
    span = within("/p[1]/text()[1]")(*where)
    return span | {"globalOffsets": {"start": span["startOffset"], "end": span["endOffset"]}}


def regions(tag, shape, on="image", **more):
    def results(truth, noise):
        return [
            result(tag.lower(), shape(slot, *where) | {tag.lower(): [label]}, f"r{slot}", **more)
            for slot, label, *where in objects(truth, noise)
        ]

    return Case(view(on, f'<{tag} name="c" toName="o">{LABELS}</{tag}>'), results)


def split(tag, shape, transcribed=False):
    def results(truth, noise):
        found = []
        for slot, label, *where in objects(truth, noise):
            value, region = shape(slot, *where), f"r{slot}"
            found.append(result(tag.lower(), value, region, **SIZE))
            found.append(result("labels", value | {"labels": [label]}, region, "l", **SIZE))
            if transcribed:
                text = WORDS[slot] if noise.random() < 0.8 else "smudge"
                found.append(result("textarea", value | {"text": [text]}, region, "t", **SIZE))
        return found

    text = '<TextArea name="t" toName="o" perRegion="true"/>' if transcribed else ""
    return Case(
        view("image", f'<{tag} name="c" toName="o"/><Labels name="l" toName="o">{LABELS}</Labels>{text}'), results
    )


def related(truth, noise):
    spans = CASES["text spans"].results(truth, noise)
    link = {"type": "relation", "from_id": "r0", "to_id": "r1", "direction": "right", "labels": ["near"]}
    return [*spans, link] if any(span["id"] == "r1" for span in spans) and noise.random() < 0.9 else spans


def per_image(truth, noise):
    found = []
    for image in range(2):
        boxes = CASES["boxes"].results(truth, noise)
        found += [one | {"id": f"{one['id']}-{image}", "item_index": image} for one in boxes]
        found.append(result("choices", {"choices": [pick(NAMES, truth, noise)]}, f"q{image}", "q", item_index=image))
    return found


CASES = {
    "choice": whole("Choices", lambda *rng: {"choices": [pick(NAMES, *rng)]}, children=CHOICES),
    "multiple choice": whole("Choices", several, 'choice="multiple"', CHOICES),
    "nested choice": whole("Choices", lambda *rng: {"choices": [pick(PATHS, *rng)]}, 'allowNested="true"', TREE),
    "taxonomy": whole("Taxonomy", lambda *rng: {"taxonomy": [pick(PATHS, *rng)]}, children=TREE),
    "rating": whole("Rating", lambda *rng: {"rating": pick(range(1, 6), *rng)}),
    "number": whole("Number", lambda truth, noise: {"number": round(truth.uniform(0, 50) + noise.gauss(0, 2), 1)}),
    "date": whole("DateTime", lambda *rng: {"datetime": f"2026-03-{pick(range(10, 29), *rng)}"}, 'only="date"'),
    "text": whole("TextArea", transcript),
    "pairwise": Case(
        view("text", '<Text name="p" value="$other"/><Pairwise name="c" toName="o,p"/>'),
        lambda *rng: [result("pairwise", {"selected": pick(("left", "right"), *rng)}, to_name="c")],
    ),
    "brush": regions("BrushLabels", brush, **SIZE),
    "bitmask": regions("BitmaskLabels", bitmask, **SIZE),
    "polygons": regions("PolygonLabels", polygon, **SIZE),
    "boxes": regions("RectangleLabels", box, **SIZE),
    "rotated boxes": regions("RectangleLabels", lambda *where: box(*where) | {"rotation": 15}, **SIZE),
    "ellipses": regions(
        "EllipseLabels", lambda _, x, y, r: {"x": x, "y": y, "radiusX": r, "radiusY": r / 2, "rotation": 0}, **SIZE
    ),
    "points": regions("KeyPointLabels", lambda _, x, y, r: {"x": x, "y": y, "width": 0.3}, **SIZE),
    "text spans": regions("Labels", words, "text"),
    "audio spans": regions(
        "Labels", lambda _, x, y, r: {"start": x - r, "end": x + r, "channel": 0}, "audio", original_length=100
    ),
    "series spans": regions(
        "TimeSeriesLabels", lambda _, x, y, r: {"start": round(x - r), "end": round(x + r), "instant": False}, "series"
    ),
    "paragraph spans": regions("ParagraphLabels", within("1"), "dialogue"),
    "hypertext spans": regions("HyperTextLabels", hypertext, "html"),
    "timeline spans": regions(
        "TimelineLabels", lambda _, x, y, r: {"ranges": [{"start": round(x - r), "end": round(x + r)}]}, "video"
    ),
    "brush + labels": split("Brush", brush),
    "magic wand + labels": split("MagicWand", brush),
    "polygon + labels": split("Polygon", polygon),
    "ocr": split("Rectangle", box, transcribed=True),
    "relations": Case(
        view("text", f'<Labels name="c" toName="o">{LABELS}</Labels><Relations><Relation value="near"/></Relations>'),
        related,
    ),
    "several images": Case(
        view(
            "images",
            f'<RectangleLabels name="c" toName="o">{LABELS}</RectangleLabels>'
            f'<Choices name="q" toName="o" perItem="true">{CHOICES}</Choices>',
        ),
        per_image,
    ),
}
