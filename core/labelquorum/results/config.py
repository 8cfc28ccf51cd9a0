"""A labeling config as a list of controls."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH


class Condition(Struct, frozen=True):
    """A `visibleWhen` rule on a control or on a View around it."""

    tag: str
    """The tag that carries the rule, in lower case."""
    when: str
    """Empty for a bare `whenChoiceValue`."""
    control: str | None
    values: tuple[str, ...]
    labels: str
    """`whenLabelValue`, as it is written."""


class Option(Struct, frozen=True):
    """A Choice or Label."""

    path: tuple[str, ...]
    """As results store it (aliases), from the outermost Choice down."""
    title: str
    """As the annotator sees it."""
    max_usages: int = 0
    """How many regions may have this Label, by its own `maxUsages` or else its control's. 0 is no limit."""


class Control(Struct, frozen=True, kw_only=True):
    name: str
    tag: str
    """In lower case, which is also the `type` of its results."""
    to_name: str
    object_tag: str = ""
    """The tag of the object that it labels, in lower case: image, text, audio and so on."""
    data_key: str = ""
    """Where the task's data holds that object; dots lead into nested data."""
    sides: tuple[str, ...] = ()
    """The data keys of a Pairwise control's left and right objects."""
    time_format: str | None = None
    """How a time series spells its times."""
    options: tuple[Option, ...] = ()
    conditions: tuple[Condition, ...] = ()
    heading: str = ""
    """The Header right above it."""
    neighbours: tuple["Control", ...] = ()
    """Given to a TextArea: the form's other controls, which help to tell an answer from a remark."""
    attributes: Mapping[str, str] = {}
    """The tag's attributes, with names in lower case, since Label Studio ignores their case."""

    def flag(self, attribute: str) -> bool:
        return self.attributes.get(attribute, "").lower() == "true"

    @property
    def target(self) -> str:
        """The `to_name` of its results. The editor gives a Pairwise result the control's own name."""
        return self.name if self.tag == "pairwise" else self.to_name

    @property
    def labels(self) -> tuple[str, ...]:
        """The options' stored values."""
        return tuple(option.path[-1] for option in self.options)


def parse_config(xml: str | bytes, origin: str = "the labeling config") -> tuple[Control, ...]:
    """Read the controls, in the order of the form. `origin` names the config in errors."""
    if len(xml) > MAX_CONFIG_BYTES:
        raise InputError(f"Cannot use {origin}: it is over the limit of {MAX_CONFIG_BYTES:,} bytes.")
    try:
        root = fromstring(xml.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise InputError(f"Cannot use {origin}: it declares a DTD or entities. Remove the <!DOCTYPE>.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"Cannot read {origin} as XML: {error}. Copy it from Settings > Labeling Interface > Code."
        ) from None
    elements = list(_walk(root, (), 0, origin))
    objects = {a["name"]: (element, a) for element, a, _ in elements if "name" in a and "toname" not in a}
    controls = []
    for (before, above, _), (element, attributes, conditions) in pairwise([elements[0], *elements]):
        if "name" not in attributes or "toname" not in attributes:
            continue
        targets = [objects.get(name.strip(), (Element(""), {})) for name in attributes["toname"].split(",")]
        target, about = targets[0]
        controls.append(
            Control(
                name=attributes["name"],
                tag=element.tag.lower(),
                to_name=attributes["toname"],
                object_tag=target.tag.lower(),
                data_key=_data_key(about),
                sides=tuple(_data_key(side) for _, side in targets) if element.tag.lower() == "pairwise" else (),
                time_format=about.get("timeformat"),
                options=tuple(_options(element, (), attributes.get("maxusages", ""))),
                conditions=conditions,
                heading=above.get("value", "") if before.tag.lower() == "header" else "",
                attributes=attributes,
            )
        )
    if not controls:
        raise InputError(f"Cannot use {origin}: it has no control, such as <Choices name=... toName=...>.")
    return tuple(controls)


def _data_key(attributes: Mapping[str, str]) -> str:
    source = attributes.get("value") or attributes.get("valuelist", "")
    return source[1:] if source.startswith("$") else ""


def _attributes(element: Element) -> dict[str, str]:
    return {name.lower(): value for name, value in element.attrib.items()}


def _walk(
    element: Element, conditions: tuple[Condition, ...], depth: int, origin: str
) -> Iterator[tuple[Element, dict[str, str], tuple[Condition, ...]]]:
    if depth > MAX_CONFIG_DEPTH:
        raise InputError(f"Cannot use {origin}: its tags nest deeper than the limit of {MAX_CONFIG_DEPTH}.")
    attributes = _attributes(element)
    when, labels = attributes.get("visiblewhen", ""), attributes.get("whenlabelvalue", "")
    values = tuple(value for value in attributes.get("whenchoicevalue", "").split(",") if value)
    if when or values:
        conditions = (*conditions, Condition(element.tag.lower(), when, attributes.get("whentagname"), values, labels))
    yield element, attributes, conditions
    for child in element:
        yield from _walk(child, conditions, depth + 1, origin)


def _options(element: Element, path: tuple[str, ...], most: str) -> Iterator[Option]:
    for child in element:
        attributes = _attributes(child)
        if child.tag.lower() in ("choice", "label"):
            title = attributes.get("value", "")
            limit = (attributes.get("maxusages") or most).strip()[:9]
            option = Option((*path, attributes.get("alias") or title), title, int(limit) if limit.isdecimal() else 0)
            yield option
            yield from _options(child, option.path, most)
        elif "toname" not in attributes:
            yield from _options(child, path, most)
