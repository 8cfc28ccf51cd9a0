"""One answer out of several: single Choices, Pairwise and Rating."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import ClassVar

import msgspec
import numpy as np
from msgspec import Struct

from labelquorum.answers.options import Options, Path, name_of
from labelquorum.answers.protocol import UNKNOWN_LABEL, Consensus, Item, Kind, Part, Scene, Sketch
from labelquorum.answers.rows import numbered, only_answer, places, tasks_of, unit_name
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_RATING
from labelquorum.results.config import Control, Option
from labelquorum.results.model import Result
from labelquorum.settings import Settings
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.evidence import Classes, Evidence
from labelquorum.stats.grouping import cross, sums
from labelquorum.stats.label_model.chances import LabelModel
from labelquorum.stats.label_model.decide import decide, with_chances
from labelquorum.stats.label_model.fit import MOST_CLASSES, fit_labels
from labelquorum.stats.label_model.votes import Votes
from labelquorum.stats.offers import single_choice_chance

Picks = tuple[Path, ...]

_DEFAULT_STARS = 5


class Picked(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The votes on one item."""

    picks: Picks
    offered: tuple[Path, ...] = ()
    """The options, where they come with the task."""


ChoiceItem = Item[Path, Picked]


class Choosers(Struct, frozen=True):
    annotators: tuple[str, ...]
    classes: tuple[Path, ...]
    labels: LabelModel


class _Choices(Struct):
    choices: tuple[str | Path, ...] | str


class _Selected(Struct):
    selected: str | None


class _Rating(Struct):
    rating: float | None


class _Table:
    """Items as one row per vote. They are walked once, since a large project's do not fit the processor's cache."""

    def __init__(self, items: Sequence[ChoiceItem]) -> None:
        voters: list[str] = []
        picks: list[Path] = []
        sizes: list[int] = []
        self.offered: list[tuple[Path, ...]] = []
        self.golds: dict[int, Path] = {}
        for item in items:
            if item.references and (gold := item.gold):
                self.golds[len(sizes)] = gold
            voters += item.voters
            picks += item.summary.picks
            self.offered.append(item.summary.offered)
            sizes.append(len(item.voters))
        self.units = len(sizes)
        self._unit = np.repeat(np.arange(self.units), np.array(sizes, np.int64))
        self.voters, self._voter = numbered(voters)
        self.picks, self._pick = numbered(picks)

    def annotator(self, annotators: Sequence[str]) -> Ints:
        return places(self.voters, annotators)[self._voter]

    def votes(self, annotators: Sequence[str], classes: Sequence[Path]) -> Votes:
        code = places(self.picks, classes)[self._pick]
        offered = np.array([len(paths) or len(classes) for paths in self.offered]) if any(self.offered) else None
        return Votes(self._unit, self.annotator(annotators), code, len(annotators), len(classes), offered)

    def offers(self, votes: Votes, classes: Sequence[Path]) -> tuple[Ints, Ints, Floats]:
        """One row for each option that a unit offered or got: the unit, the code and its share of the votes."""
        tally, _ = votes.counted
        listed = np.repeat(np.arange(self.units), list(map(len, self.offered)))
        codes = places(chain.from_iterable(self.offered), classes)
        unit, code, row = cross(np.r_[tally.unit, listed], np.r_[tally.code, codes])
        return unit, code, sums(row[: len(tally.unit)], tally.count / tally.size[tally.unit], len(unit))

    def gold(self, classes: Sequence[Path]) -> Ints | None:
        if not self.golds:
            return None
        codes = np.full(self.units, -1)
        codes[list(self.golds)] = places(self.golds.values(), classes)
        return codes


class ChoiceKind(Kind[Path, Picked, Choosers]):
    name = "choice"
    answer_type = Path
    summary_type = Picked
    model_type = Choosers
    recurs = True
    _fixed_classes: ClassVar[bool] = True
    """The same classes come up on every task, so that confusions between them can be learnt."""

    def __init__(self, control: Control, settings: Settings) -> None:
        super().__init__(control, settings)
        self._options = Options(msgspec.structs.replace(control, options=_options_of(control)))

    @property
    def method(self) -> str:
        method = self.settings.label_method
        matrices = self._fixed_classes and len(self._options.paths) <= MOST_CLASSES
        return method if matrices or method == "majority" else "weighted vote"

    def read(self, results: Sequence[Result], scene: Scene) -> Path | None:
        path = only_answer(results, self._parse, scene)
        if path and self._options.is_unknown(path):
            scene.note(UNKNOWN_LABEL, f"{self.control.name}: {name_of(path)}")
        return path

    def compare(self, answers: Sequence[Path], scene: Scene) -> Picked:
        return Picked(tuple(answers), self._options.offered(scene))

    def fit(self, items: Sequence[ChoiceItem]) -> Choosers:
        table = _Table(items)
        common = self._options.common_to(table.offered)
        annotators, classes = tuple(sorted(table.voters)), self._classes(table, common or self._options.paths)
        votes, gold = table.votes(annotators, classes), table.gold(classes)
        # Options that differ between tasks have no confusions or frequencies to learn.
        labels = fit_labels(
            votes, self.settings.label_method, gold, matrices=self._fixed_classes and common is not None
        )
        return Choosers(annotators, self._options.paths if common is None else classes, labels)

    def merge(self, items: Sequence[ChoiceItem], model: Choosers) -> list[Consensus]:
        table = _Table(items)
        classes = self._classes(table, model.classes)
        votes = table.votes(model.annotators, classes)
        found = decide(votes, model.labels, self._costs(classes), self._scale(classes))
        agreements = votes.counted[0].agreement.tolist()
        values = {code: self._value(classes[code]) for code in set(found.code.tolist())}
        columns = [column.tolist() for column in (found.code, found.chance, found.tie, found.differs, found.doubted)]
        parts: dict[tuple[int, Picks], tuple[Part]] = {}
        merged = []
        for item, agreement, code, chance, tie, differs, doubted in zip(items, agreements, *columns, strict=True):
            picks = item.summary.picks
            part = parts.get((code, picks))
            if part is None:
                supporters = tuple([voter for voter, pick in enumerate(picks) if pick == classes[code]])
                part = parts[code, picks] = (Part(values[code], supporters),)
            merged.append(Consensus(part, chance, agreement if len(picks) > 1 else None, tie, differs, doubted))
        return merged

    def similarity(self, first: Path, second: Path) -> float:
        return float(first == second)

    def evidence(self, items: Sequence[ChoiceItem], model: Choosers) -> Evidence:
        table = _Table(items)
        annotators, paths = tuple(sorted(table.voters)), self._classes(table, model.classes)
        varying = self._options.common_to(table.offered) is None
        if varying:
            paths += tuple(sorted(set().union(*table.offered).difference(paths)))
        votes, costs, scale = table.votes(model.annotators, paths), self._costs(paths), self._scale(paths)
        classes = Classes(
            task=tasks_of(items)[votes.unit],
            unit=votes.unit,
            annotator=table.annotator(annotators),
            code=votes.code,
            names=tuple(map(name_of, paths)),
            unit_name=unit_name(items),
            level="ordinal" if self.control.tag == "rating" else "nominal",
            decision=decide(votes, model.labels, costs, scale).code,
            costs=costs,
            gold=table.gold(paths),
        )
        if varying:
            unit, code, share = table.offers(votes, paths)
            classes = msgspec.structs.replace(
                classes, chance=single_choice_chance(unit, code, share), offers=(unit, code)
            )
        classes = with_chances(classes, votes, model.labels, self.settings.label_method, scale)
        return Evidence(annotators=annotators, classes=classes)

    def sketch(self, summary: Picked) -> list[Sketch]:
        return [Sketch(name_of(path)) for path in summary.picks]

    def _parse(self, result: Result) -> Path | None:
        if self.control.tag == "pairwise":
            side = msgspec.json.decode(result.value, type=_Selected).selected
            return (side,) if side and side != "none" else None
        if self.control.tag == "rating":
            stars = msgspec.json.decode(result.value, type=_Rating).rating or 0
            if not 0 <= stars <= MAX_RATING or stars % 1:
                raise MalformedResultError(f"a rating must be a whole number from 1 to {MAX_RATING:,}")
            return (str(int(stars)),) if stars else None
        chosen = msgspec.json.decode(result.value, type=_Choices).choices
        paths = {self._options.path(one) for one in ((chosen,) if isinstance(chosen, str) else chosen)}
        deepest = max(paths, key=len, default=())
        if any(path != deepest[: len(path)] for path in paths):
            raise MalformedResultError('several choices were given; set choice="multiple" in the config to allow that')
        return deepest or None

    def _value(self, path: Path) -> Mapping[str, object]:
        if self.control.tag == "pairwise":
            return {"selected": path[0]}
        if self.control.tag == "rating":
            return {"rating": int(path[0])}
        return {"choices": (self._options.stored(path),)}

    def _scale(self, classes: Sequence[Path]) -> Floats | None:
        """Where ordered classes lie."""
        return np.array([float(path[0]) for path in classes]) if self.control.tag == "rating" else None

    def _classes(self, table: _Table, known: tuple[Path, ...]) -> tuple[Path, ...]:
        new = sorted({*table.picks, *table.golds.values()}.difference(known))
        return (*known, *(sorted(new, key=lambda path: int(path[0])) if self.control.tag == "rating" else new))

    def _costs(self, classes: Sequence[Path]) -> Floats | None:
        costs = self.settings.costs.get(self.control.name)
        return np.array([costs.get(path[-1], 1) for path in classes], np.float64) if costs else None


def _options_of(control: Control) -> tuple[Option, ...]:
    if control.tag == "pairwise":
        return tuple(Option((side,), side) for side in ("left", "right"))
    if control.tag == "rating":
        given = control.attributes.get("maxrating", "")
        stars = int(min(float(given), MAX_RATING)) if given.isdecimal() else _DEFAULT_STARS
        return tuple(Option((str(star),), str(star)) for star in range(1, stars + 1))
    return control.options
