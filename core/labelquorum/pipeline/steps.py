"""The pipeline of one project: its config and settings, and the steps that run under them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw

from labelquorum.answers.protocol import Consensus, Item, Reading, Scene
from labelquorum.pipeline.compare import summarise
from labelquorum.pipeline.form import Form
from labelquorum.pipeline.packing import pack, unpacker
from labelquorum.pipeline.panel import with_panel
from labelquorum.pipeline.summary import AnyItem, Fit, Merged, TaskSummary
from labelquorum.pipeline.write import assemble
from labelquorum.results.ballots import Ballot, Electorate
from labelquorum.results.config import Control
from labelquorum.results.model import MODEL_VERSION, Result, Task
from labelquorum.settings import Settings

# Two shapes or texts that are at least this similar are the same answer to a reader.
_SAME_ANSWER = 0.98


class Pipeline:
    def __init__(
        self,
        controls: Sequence[Control],
        settings: Settings,
        *,
        model_version: str = MODEL_VERSION,
        names: Mapping[int, str] | None = None,
    ) -> None:
        """`names` gives a unique name for each user id; others are called "annotator 7"."""
        self.settings = settings
        self.model_version = model_version
        self.form = Form(controls, settings)
        self._electorate = Electorate(settings, model_version, names or {})

    def compare(self, task: Task, known_reviews: Collection[int] = ()) -> TaskSummary:
        """Steps 1 and 2. `known_reviews` holds ids of annotations that were found to be reviews before."""
        scene = Scene(task.data)
        casts = self._electorate.cast(task, known_reviews, scene.left_out)
        if len(self.settings.voting_models) > 1:
            casts = with_panel(casts, self.settings.voting_models, self.form, task.data)
        return summarise(task, casts, self.form, scene)

    def fit(self, summaries: Sequence[TaskSummary]) -> Fit:
        """Step 3. With no summaries it gives the models that treat all annotators alike."""
        return {name: question.kind.fit(items_of(name, summaries)) for name, question in self.form.questions.items()}

    def merge(self, summaries: Sequence[TaskSummary], fit: Fit) -> list[Merged]:
        """Step 4, for the tasks that have a vote, in the order given. Their ids must differ."""
        outcomes: dict[int, dict[str, list[tuple[AnyItem, Consensus]]]] = {summary.id: {} for summary in summaries}
        for name, question in self.form.questions.items():
            if items := items_of(name, summaries):
                for pair in zip(items, question.kind.merge(items, fit[name]), strict=True):
                    outcomes[pair[0].task].setdefault(name, []).append(pair)
        return [merged for task in summaries if (merged := assemble(task, outcomes[task.id], self.form))]

    def readings(self, fit: Fit) -> dict[str, Reading]:
        """What the answers were taken for, by the name of each control that leaves this open."""
        return {name: reading for name, q in self.form.questions.items() if (reading := q.kind.reading(fit[name]))}

    def remarks(self, fit: Fit) -> list[str]:
        """The controls that hold remarks, and not answers."""
        return [name for name, reading in self.readings(fit).items() if reading.name == "remark"]

    def reread(self, results: Sequence[Result], data: bytes) -> dict[str, list[AnyItem]]:
        """A consensus or any other result list as items with a single vote."""
        task = Task(id=0, data=Raw(data))
        return summarise(task, [(Ballot("", "vote"), tuple(results))], self.form, Scene(task.data)).items

    def answer(self, name: str, results: Sequence[Result], image: int | None, data: bytes) -> Any:
        """What a result list answers to one question on one image, or None."""
        scene = Scene(Raw(data))
        own = [r for r in self.form.route(results, scene).get(name, ()) if (r.item_index or 0) == (image or 0)]
        return self.form.questions[name].kind.read(own, scene)

    def same_answer(self, first: Sequence[Result], second: Sequence[Result], task: TaskSummary) -> bool:
        """Whether two result lists differ by no more than small shifts of a shape or a mean. Notes do not count."""
        if len(first) != len(second) or not all(self._alike(*pair, task) for pair in zip(first, second, strict=True)):
            return False
        for name, image in {(r.from_name, r.item_index) for r in first if r.from_name in self.form.regions}:
            one, other = (self.answer(name, results, image, task.data) for results in (first, second))
            if one is None or other is None or self.form.regions[name].similarity(one, other) < _SAME_ANSWER:
                return False
        return True

    def _alike(self, old: Result, new: Result, task: TaskSummary) -> bool:
        if _subject(old) != _subject(new):
            return False
        if self._said(old) == self._said(new):
            return True
        question = self.form.questions.get(new.from_name)
        summaries = [item.summary for item in task.items.get(new.from_name, ())]
        return question is not None and question.kind.barely_moved(old, new, summaries)

    def _said(self, result: Result) -> object:
        """A result's value but for its geometry, of which labels and perRegion answers carry a copy."""
        try:
            fields = msgspec.json.decode(result.value, type=dict[str, Raw])
        except (msgspec.DecodeError, UnicodeError):
            return bytes(result.value)
        if result.from_name in self.form.regions or result.from_name not in self.form.direct:
            fields = {key: entry for key, entry in fields.items() if key in (result.type, "text")}
        return {key: msgspec.json.decode(entry) for key, entry in fields.items()}

    def pack_summary(self, summary: TaskSummary) -> bytes:
        return pack(summary)

    def unpack_summary(self, packed: bytes) -> TaskSummary:
        typed = self._summaries.decode(packed)
        fields = msgspec.structs.asdict(typed)
        fields["items"] = self._by_name(typed.items)
        return TaskSummary(**fields)

    def pack_fit(self, fit: Fit) -> bytes:
        return pack(fit)

    def unpack_fit(self, packed: bytes) -> Fit:
        models = {name: question.kind.model_type for name, question in self.form.questions.items()}
        return self._by_name(unpacker(_record(models)).decode(packed))

    @cached_property
    def _summaries(self) -> msgspec.msgpack.Decoder[Any]:
        """Decodes a summary whose items have the types of this form's kinds."""
        item: Any = Item
        items = {n: list[item[q.kind.answer_type, q.kind.summary_type]] for n, q in self.form.questions.items()}
        return unpacker(msgspec.defstruct("TaskSummary", [("items", _record(items))], bases=(TaskSummary,)))

    def _by_name(self, record: Any) -> dict[str, Any]:
        values = zip(self.form.questions, msgspec.structs.astuple(record), strict=True)
        return {name: value for name, value in values if value is not msgspec.UNSET}


def items_of(name: str, summaries: Iterable[TaskSummary]) -> list[AnyItem]:
    """One question's items, in the order of task ids whatever the order of the input."""
    return [item for summary in sorted(summaries, key=attrgetter("id")) for item in summary.items.get(name, ())]


def _subject(result: Result) -> tuple[object, ...]:
    """What a result speaks of, and all that a relation says."""
    relation = result.from_id, result.to_id, result.direction, result.labels or ()
    return result.from_name, result.type, result.item_index, result.parent, relation


def _record(types: Mapping[str, Any]) -> type:
    """A Struct with a field for each question, whose names need not be identifiers."""
    fields = [(f"f{i}", t, msgspec.field(default=msgspec.UNSET, name=n)) for i, (n, t) in enumerate(types.items())]
    return msgspec.defstruct("Record", fields)
