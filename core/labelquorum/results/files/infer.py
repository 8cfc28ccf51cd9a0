"""Without a labeling config: the controls, as the results reveal them. The order of the tasks changes nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Raw, Struct

from labelquorum.results.config import Control, Option
from labelquorum.results.files.cells import CLASSIFICATIONS
from labelquorum.results.model import Result, Task

# Values this short, such as choices, come again and again, and are read once.
_SHORT = 120
_REMEMBERED = 10_000
_DEFAULT_STARS = 5

_OBJECT_BY_TYPE = {
    "paragraphlabels": "paragraphs",
    "hypertextlabels": "hypertext",
    "timeserieslabels": "timeseries",
    "timelinelabels": "video",
}
_OBJECT_BY_KEY = {
    "sequence": "video",
    **dict.fromkeys(("x", "points", "rle", "imageDataURL", "vertices"), "image"),
    "channel": "audio",
}
_MEDIA = {
    "image": re.compile(r"^data:image/|\.(jpe?g|png|gif|webp|bmp|tiff?|svg)(\?|$)", re.IGNORECASE),
    "audio": re.compile(r"^data:audio/|\.(wav|mp3|flac|ogg|m4a|aiff?)(\?|$)", re.IGNORECASE),
    "video": re.compile(r"^data:video/|\.(mp4|webm|mov|avi)(\?|$)", re.IGNORECASE),
}

_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_options = msgspec.json.Decoder(list[str | list[str]]).decode


class _Span(Struct):
    start: int
    end: int
    text: str


class _Seen:
    """What the results of one control have shown."""

    def __init__(self) -> None:
        self.forms: Counter[tuple[str, str]] = Counter()
        self.options: set[tuple[str, ...]] = set()
        self.objects: set[str] = set()
        self.attributes: dict[str, str] = {}
        self.stars = _DEFAULT_STARS
        self._values: set[bytes] = set()

    def add(self, result: Result) -> None:
        self.forms[result.type, result.to_name] += 1
        if result.item_index is not None and result.type in CLASSIFICATIONS:
            self.attributes["peritem"] = "true"
        if len(result.value) <= _SHORT:
            if (short := bytes(result.value)) in self._values:
                return
            if len(self._values) < _REMEMBERED:
                self._values.add(short)
        try:
            self._add_value(result, _fields(result.value))
        except (msgspec.DecodeError, UnicodeError):
            return  # the control's own reader reports it

    def _add_value(self, result: Result, value: Mapping[str, Raw]) -> None:
        target = _OBJECT_BY_TYPE.get(result.type) or next(
            (t for key, t in _OBJECT_BY_KEY.items() if key in value), None
        )
        if not target and "start" in value:
            timed = result.original_length is not None or ("text" not in value and b"." in bytes(value["start"]))
            target = "audio" if timed else "hypertext" if "startOffset" in value else "text"
        if target:
            self.objects.add(target)
            if result.type in CLASSIFICATIONS:
                self.attributes["perregion"] = "true"
        if result.type == "rating":
            self.stars = max(self.stars, msgspec.json.decode(value.get("rating", b"0"), type=int))
        elif result.type in value and (result.type in ("choices", "taxonomy") or result.type.endswith("labels")):
            chosen = _options(value[result.type])
            for path in chosen:
                steps = (path,) if isinstance(path, str) else tuple(path)
                self.options.update(steps[:length] for length in range(1, len(steps) + 1))
                if result.type == "choices" and not isinstance(path, str):
                    self.attributes["allownested"] = "true"
            if len(chosen) > 1:
                self.attributes["choice"] = "multiple"


class _Data:
    """What the fields of the tasks' data look like."""

    def __init__(self) -> None:
        self._looks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._length: Counter[str] = Counter()
        self._spans: Counter[tuple[str, str]] = Counter()

    def add(self, task: Task) -> None:
        try:
            data = msgspec.json.decode(task.data, type=dict[str, object])
        except (msgspec.DecodeError, UnicodeError):
            return
        for key, value in data.items():
            self._looks[key][_look(value)] += 1
            self._length[key] += len(value) if isinstance(value, str) else 0
        for result in (r for a in task.annotations for r in a.result if r.type == "labels" and not r.original_width):
            try:
                span = msgspec.json.decode(result.value, type=_Span)
            except (msgspec.DecodeError, UnicodeError):
                continue
            for key, value in data.items():
                self._spans[result.to_name, key] += isinstance(value, str) and value[span.start : span.end] == span.text

    def source(self, name: str, tag: str | None) -> tuple[str, str]:
        """The tag and the data key of the object called `name`. Its results may have shown the tag."""
        looks = {key: min(seen, key=lambda look: (-seen[look], look)) for key, seen in self._looks.items()}
        wanted = tag or (name if name in _MEDIA else None)

        def rank(key: str) -> tuple[object, ...]:
            fits = looks[key] == wanted if wanted else key == name or looks[key] in _MEDIA
            return -self._spans[name, key], not fits, key != name, -self._length[key], key

        key = min(looks, key=rank, default="")
        return tag or looks.get(key) or "text", key


def _look(value: object) -> str:
    if isinstance(value, list) and value:
        return "paragraphs" if isinstance(value[0], dict) else _look(value[0])
    if not isinstance(value, str):
        return ""
    address = value.startswith(("/", "data:")) or " " not in value or "://" in value[:10]
    return next((tag for tag, pattern in _MEDIA.items() if address and pattern.search(value)), "text")


def infer_controls(tasks: Iterable[Task]) -> tuple[Control, ...]:
    """Sorted by name. The options are those that somebody chose."""
    seen: defaultdict[str, _Seen] = defaultdict(_Seen)
    data, annotations = _Data(), 0
    for task in tasks:
        data.add(task)
        for annotation in task.annotations:
            results = [result for result in annotation.result if result.from_name and result.type]
            annotations += not annotation.was_cancelled
            for result in () if annotation.was_cancelled else results:
                seen[result.from_name].add(result)
            if len(results) > 1 and not annotation.was_cancelled:
                regions = {result.id for result in results if result.type not in CLASSIFICATIONS and result.id}
                for result in results:
                    if result.id in regions and result.type in CLASSIFICATIONS:
                        seen[result.from_name].attributes["perregion"] = "true"

    # A table's results name no object, so any that do are preferred.
    forms = {name: min(s.forms, key=lambda form: (not form[1], -s.forms[form], form)) for name, s in seen.items()}
    controls = []
    for name, (tag, target) in sorted(forms.items()):
        shown = {found for other, (_, to_name) in forms.items() if to_name == target for found in seen[other].objects}
        object_tag, key = data.source(target, min(seen[name].objects or shown, default=None))
        attributes = seen[name].attributes | ({"maxrating": str(seen[name].stars)} if tag == "rating" else {})
        if tag == "choices" and len(seen[name].options) == 1 and seen[name].forms.total() == annotations:
            attributes["required"] = "true"  # nobody left it empty, so nothing shows it to be a tick box
        controls.append(
            Control(
                name=name,
                tag=tag,
                to_name=target or key or "data",
                object_tag=object_tag,
                data_key=key,
                options=tuple(Option(path, path[-1]) for path in sorted(seen[name].options)),
                attributes=dict(sorted(attributes.items())),
            )
        )
    return tuple(controls)
