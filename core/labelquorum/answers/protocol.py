"""What a kind of answer implements. A new kind is a subclass of `Kind` and one line in `registry`."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from labelquorum.errors import MalformedResultError
from labelquorum.results.ballots import Role
from labelquorum.results.config import Control
from labelquorum.results.model import NOTHING, LeftOut, Result
from labelquorum.settings import Settings
from labelquorum.stats.evidence import Evidence

Answer = TypeVar("Answer")
Summary = TypeVar("Summary")
Model = TypeVar("Model")
T = TypeVar("T")

MALFORMED = "The result is malformed"
UNKNOWN_LABEL = "The label is not in the labeling config; its vote is kept"


class Scene:
    """The task that is being read: its data, and the list of what had to be left out."""

    __slots__ = ("_data", "_decoded", "annotator", "has_images", "left_out", "refused")

    def __init__(self, data: Raw = NOTHING) -> None:
        self._data = data
        self._decoded: object = None
        self.annotator = ""
        self.has_images = False
        """Some result says which of several images it is on."""
        self.left_out: list[LeftOut] = []
        self.refused = 0

    def object(self, control: Control) -> object:
        """The text, address or list that the control labels, or None if the data lacks it."""
        found = self._whole()
        whole = isinstance(found, dict) and control.data_key in found
        for key in [control.data_key] if whole else control.data_key.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def fields(self) -> list[str]:
        """The names of the data's fields."""
        data = self._whole()
        return list(data) if isinstance(data, dict) else []

    def _whole(self) -> builtins.object:
        if self._decoded is None:
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                self._decoded = msgspec.json.decode(self._data)
        return self._decoded

    def each(self, results: Sequence[Result], parse: Callable[[Result], T]) -> list[T]:
        """Parse every result. One that raises `MalformedResultError`, or does not decode, is named and skipped."""
        parsed = []
        for result in results:
            try:
                parsed.append(parse(result))
            except (MalformedResultError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
                self.refused += 1
                region = "" if result.id is None else f", region {result.id}"
                self.note(MALFORMED, f"{result.from_name}{region}: {error}")
        return parsed

    def note(self, reason: str, detail: str) -> None:
        """Record something for the report's list of what was left out."""
        self.left_out.append(LeftOut(reason, f"{self.annotator}: {detail}" if self.annotator else detail))


class Anchor(Struct, frozen=True, array_like=True, order=True, gc=False):
    """One matched object of a task."""

    control: str
    image: int
    """The image's index, or -1 in a task with one image."""
    index: int


class Reference(Struct, Generic[Answer], frozen=True, array_like=True, gc=False):
    """An answer that does not vote: gold, a review, a copy, or a scored model's prediction."""

    role: Role
    name: str
    answer: Answer
    to_votes: tuple[float, ...] = ()
    """Gold's similarity to each vote, in the order of `Item.voters`. A summary need not keep the answers."""


class Item(Struct, Generic[Answer, Summary], frozen=True, array_like=True, gc=False):
    """The votes on one question: a control on a task, on one of its images, or on one of its matched objects."""

    task: int
    voters: tuple[str, ...]
    """At least one name; in the order of the answers that `summary` was made from."""
    summary: Summary
    references: tuple[Reference[Answer], ...] = ()
    image: int | None = None
    anchors: tuple[Anchor, ...] = ()
    """The object of a perRegion control, or the two of a relation."""
    blank: int = 0
    """How many more voters were asked, and gave no answer."""

    @property
    def gold(self) -> Answer | None:
        return next((reference.answer for reference in self.references if reference.role == "gold"), None)


class Part(Struct, frozen=True, gc=False):
    """One result of a consensus: the whole answer to a classification, or one region."""

    value: Mapping[str, object]
    """The result's `value`, without a region's labels. `msgspec.Raw` entries are written as they are."""
    supporters: tuple[int, ...]
    """Positions in `Item.voters` of those who gave this answer or marked this object."""
    labels: tuple[str, ...] = ()
    """A region's labels. The writer puts them where the config wants them."""
    score: float | None = None
    """Unset: the score of the whole consensus."""
    agreement: float | None = None
    """Unset: the agreement of the whole consensus."""
    index: int | None = None
    """Which of `RegionKind.members` this region is."""
    width: int | None = None
    height: int | None = None
    length: float | None = None


class Consensus(Struct, frozen=True, gc=False):
    parts: tuple[Part, ...]
    score: float
    """From 0 to 1: the chance that it is right or, for shapes and text, its expected similarity to the truth."""
    agreement: float | None
    """Mean similarity of the pairs of votes; None with one vote."""
    tie: bool = False
    differs_from_majority: bool = False
    doubted: bool = False
    """The task needs review whatever its score: the model overruled a majority, or doubts an answer that must stand."""
    remarks: bool = False
    """The parts hold remarks, which are written out but enter no score, agreement or queue."""


class Outline(Struct, frozen=True, array_like=True, gc=False):
    label: str
    points: Sequence[float]
    """x0, y0, x1, y1 ... in percent of the image: a closed ring, or one point."""


class Stretch(Struct, frozen=True, array_like=True, gc=False):
    label: str
    start: float
    end: float


class Sketch(Struct, frozen=True, omit_defaults=True, gc=False):
    """One answer as the report shows it."""

    text: str
    """A short account in words, such as "Cat" or "2 x Cat, 1 x Dog"."""
    outlines: Sequence[Outline] = ()
    size: tuple[int, int] | None = None
    """The image's width and height."""
    stretches: Sequence[Stretch] = ()
    in_text: bool = False
    """The stretches are code point offsets into the task's text, not seconds or frames."""


class Reading(Struct, frozen=True, gc=False):
    """What the answers to a control were taken for, where its tag leaves that open."""

    name: str
    """A value of the setting `read_as`."""
    reason: str
    """It completes the words "They were read so because"."""


class Kind(ABC, Generic[Answer, Summary, Model]):
    """One control's way through the pipeline.

    Answers, summaries and models travel between processes as MessagePack: they are Structs, builtins and
    NumPy arrays. No result may depend on the order of answers, regions or items, or on annotators' names.
    """

    name: ClassVar[str]
    """What the report calls this kind: "choice", "boxes" and so on."""
    answer_type: ClassVar[object]
    summary_type: ClassVar[object]
    model_type: ClassVar[object]
    recurs: ClassVar[bool] = False
    """The answer depends on a result's value alone, and a project has few distinct values."""
    methods: ClassVar[Mapping[str, str]] = {}
    """If the answers can be read in several ways: each reading's consensus method."""

    def __init__(self, control: Control, settings: Settings) -> None:
        """In a split form, `control` is the geometry's control with the options of its Labels."""
        self.control = control
        self.settings = settings

    @property
    def method(self) -> str:
        """The name of the consensus method in use. A kind with `methods` has none before it is fitted."""
        return ""

    @property
    def reading_set(self) -> Reading | None:
        """The reading that the settings ask for."""
        name = self.settings.read_as.get(self.control.name)
        return None if name is None else Reading(name, "the settings say so")

    def reading(self, model: Model) -> Reading | None:
        """The one of `methods` that is in use."""
        return None

    @abstractmethod
    def read(self, results: Sequence[Result], scene: Scene) -> Answer | None:
        """Step 1: one annotator's results for this control, perhaps none, as an answer. None is no vote."""

    @abstractmethod
    def compare(self, answers: Sequence[Answer], scene: Scene) -> Summary:
        """Step 2: all that the later steps need to know of one or more answers to one question."""

    @abstractmethod
    def fit(self, items: Sequence[Item[Answer, Summary]]) -> Model:
        """Step 3: learn about the annotators. It must work with no items too."""

    @abstractmethod
    def merge(self, items: Sequence[Item[Answer, Summary]], model: Model) -> list[Consensus]:
        """Step 4: each item's consensus, from that item and the model alone.

        The model may be older than the items, and so may not know an annotator or a label.
        """

    @abstractmethod
    def similarity(self, first: Answer, second: Answer) -> float:
        """From 0 to 1, and 1 for equal answers."""

    def fitted_similarity(self, first: Answer, second: Answer, model: Model) -> float:
        """For a kind whose similarity depends on what the fit has learnt."""
        return self.similarity(first, second)

    def gold_to_votes(self, gold: Reference[Answer], summary: Summary, model: Model) -> Sequence[float]:
        """The `fitted_similarity` of each vote to gold."""
        return gold.to_votes

    def barely_moved(self, old: Result, new: Result, summaries: Sequence[Summary]) -> bool:
        """Whether two values that differ are one answer to a reader, beside the task's votes on this control."""
        return False

    @abstractmethod
    def evidence(self, items: Sequence[Item[Answer, Summary]], model: Model) -> Evidence:
        """The votes as the arrays that the statistics take. There is at least one item."""

    @abstractmethod
    def sketch(self, summary: Summary) -> list[Sketch]:
        """Each voter's answer, for the report."""


class RegionKind(Kind[Answer, Summary, Model]):
    """A kind whose answers are regions, which perRegion controls and relations can refer to."""

    @abstractmethod
    def members(self, summary: Summary) -> Sequence[Sequence[tuple[int, str]]]:
        """For each matched object, the voter's position and the id (as text) of each region in it."""
