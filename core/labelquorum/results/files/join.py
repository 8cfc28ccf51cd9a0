"""The tasks of one or more files as one project, in which each task holds all its annotations."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from msgspec.structs import replace

from labelquorum.errors import InputError
from labelquorum.results.files.decode import NO_ID
from labelquorum.results.files.gold import Gold
from labelquorum.results.files.index import Author, Entry, Key, author_of, entry_of, fields_of, key_names, key_of
from labelquorum.results.files.projects import Project, gather
from labelquorum.results.files.sources import Held, Place, Tasks
from labelquorum.results.model import Annotation, LeftOut, Task

_Group = list[tuple[Project, Entry]]
"""The pieces of one task."""


class Join:
    """Iterate it once; `notices` and `left_out` are complete afterwards.

    A task that is repeated in a lone export comes twice, the second time with all its annotations.
    """

    def __init__(self, sources: Sequence[Tasks], gold: Sequence[Tasks], key: str | None) -> None:
        self._sources = sources
        self._gold = gold
        self._key = key
        self._changed = 0
        self.notices: list[str] = []
        self.left_out: list[LeftOut] = []

    def __iter__(self) -> Iterator[Task]:
        alone = len(self._sources) == 1 and not self._gold and not self._key
        yield from self._stream(self._sources[0]) if alone else self._join()
        self.left_out += [note for source in (*self._sources, *self._gold) for note in source.left_out]
        if self._changed:
            self.notices.append(
                f"{self._changed:,} task ids come again with other data, and were taken as one task each. "
                "If they come from separate projects, give each project's export as a file of its own."
            )

    def _stream(self, source: Tasks) -> Iterator[Task]:
        """One pass over the file. Only tasks that lack an id or are repeated are read again."""
        first: dict[int, Place] = {}
        later: list[Entry] = []
        for place, task in source:
            if task.id == NO_ID or task.id in first:
                later.append(entry_of(source, place, task))
            else:
                first[task.id] = place
                yield task
        if later:
            repeated = sorted({entry.id for entry in later} - {NO_ID})
            later += [entry_of(source, first[task], source.load(first[task])) for task in repeated]
            self._set_keys([later])
            for number, group in _numbered(self._groups([Project(later)]), max(first, default=0)):
                yield self._combine(number, group)

    def _join(self) -> Iterator[Task]:
        files = [entries for source in self._sources if (entries := _index([source]))]
        if not files:
            return
        names = self._set_keys(files)
        projects = gather(files, bool(self._key))
        groups = self._groups(projects)
        gold = self._read_gold([entry for entries in files for entry in entries]) if self._gold else None
        if len(files) > 1:
            self._explain(len(files), projects, groups, ", ".join(names) or "id")
        for number, group in _numbered(groups, 0):
            task = self._combine(number, group)
            yield gold.add_to(task, group[0][1]) if gold else task

    def _read_gold(self, votes: Sequence[Entry]) -> Gold:
        entries = _index(self._gold)
        if not any(entry.authors for entry in entries):
            raise InputError(f"Cannot use the gold file {self._gold[0].path}: it holds no annotation.")
        gold = Gold(entries, votes, self._key)
        self.left_out += gold.left_out
        return gold

    def _set_keys(self, files: Sequence[Sequence[Entry]]) -> list[str]:
        each = key_names(files, self._key)
        for entries, names in zip(files, each, strict=True):
            for entry in entries:
                entry.key = key_of(entry, names)
        return each[0]

    def _groups(self, projects: Sequence[Project]) -> list[_Group]:
        """Within a project, tasks with the same data stay apart, and pair up in order with another project's."""
        groups: dict[object, _Group] = {}
        for index, project in enumerate(projects):
            tasks: dict[object, list[Entry]] = {}
            for position, entry in enumerate(sorted(project.entries, key=lambda entry: (entry.id, entry.key))):
                by_key = entry.key and (self._key or entry.id == NO_ID)
                tasks.setdefault(entry.key if by_key else -2 - position if entry.id == NO_ID else entry.id, []).append(
                    entry
                )
            copies: Counter[Key] = Counter()
            for name, entries in tasks.items():
                key = entries[0].key
                copies[key] += 1
                groups.setdefault((key, copies[key]) if key else (index, name), []).extend(
                    (project, e) for e in entries
                )
        return list(groups.values())

    def _combine(self, number: int, group: _Group) -> Task:
        pieces = [(project, entry.load()) for project, entry in group]
        first = pieces[0][1]
        if len(pieces) == 1 and first.id == number and not group[0][0].names:
            return first
        own = [task for project, task in pieces if project is group[0][0] and task.id == first.id]
        if len(own) > 1:
            first = max(own, key=lambda task: (task.updated_at or "", bytes(task.data)))
            self._changed += any(_differ(fields_of(first), fields_of(task)) for task in own)
        return replace(
            first,
            id=number,
            annotations=tuple(_annotations(group, [task for _, task in pieces])),
            predictions=tuple(prediction for _, task in pieces for prediction in task.predictions),
            left_out=tuple(note for _, task in pieces for note in task.left_out),
        )

    def _explain(self, files: int, projects: Sequence[Project], groups: Sequence[_Group], key: str) -> None:
        if len(projects) == 1:
            self.notices.append(
                f"The {files} files were read as parts of one project. If each holds the work of another person, "
                "name the field that their tasks share with --join-key."
            )
            return
        shared = sum(group[0][0] is not group[-1][0] for group in groups)
        notice = f"The files were joined on {key}: {shared:,} of {len(groups):,} tasks are in more than one."
        if any(project.names for project in projects):
            notice += " Annotators are named after their files."
        if not shared:
            notice += " If they hold the same tasks, name the field that identifies a task with --join-key."
        self.notices.append(notice)


def _index(sources: Sequence[Tasks]) -> list[Entry]:
    return [entry_of(source, place, task) for source in sources for place, task in source]


def _numbered(groups: Iterable[_Group], highest: int) -> Iterator[tuple[int, _Group]]:
    """A task keeps its id in the first project that has it, if that is free. The others follow, sorted by key."""
    numbered: dict[int, _Group] = {}
    rest = []
    for group in groups:
        number = next((entry.id for _, entry in group if entry.id != NO_ID), NO_ID)
        if number == NO_ID or numbered.setdefault(number, group) is not group:
            rest.append(group)
    yield from numbered.items()
    yield from zip(count(max(highest, max(numbered, default=0)) + 1), sorted(rest, key=lambda group: group[0][1].key))


def _annotations(group: _Group, tasks: Sequence[Task]) -> Iterator[Annotation]:
    """Each annotation once, though a second export of its project holds it again, perhaps in a poorer form."""
    seen: dict[tuple[Project, object], tuple[Tasks, Annotation]] = {}
    exports_first = sorted(zip(group, tasks, strict=True), key=lambda piece: isinstance(piece[0][1].source, Held))
    for (project, entry), task in exports_first:
        for annotation in task.annotations:
            source, earlier = seen.setdefault((project, annotation.id), (entry.source, annotation))
            unchanged = annotation.updated_at and annotation.updated_at == earlier.updated_at
            resaved = source is not entry.source and unchanged and author_of(annotation) == author_of(earlier)
            if annotation.id is None or earlier is annotation or not (resaved or earlier == annotation):
                yield _renamed(annotation, project.names)


def _differ(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    return any(second.get(name, value) != value for name, value in first.items())


def _renamed(annotation: Annotation, names: Mapping[Author, str]) -> Annotation:
    name = names.get(author_of(annotation)) if names else None
    return replace(annotation, completed_by=name) if name else annotation
