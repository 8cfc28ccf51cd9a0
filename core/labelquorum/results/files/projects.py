"""Which files come from one project, and who the annotators of separate projects are."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import msgspec

from labelquorum.results.files.decode import NO_ID
from labelquorum.results.files.index import Author, Entry, Key, Stamp

# Pages of one export may share a few texts by chance. Files that share more than this were meant to overlap.
_CHANCE_OVERLAP = 0.05
# Annotations that are read again to tell a second export from a second annotator.
_STAMPS_CHECKED = 200


class Project:
    """The entries of one or more files from one Label Studio project."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.path = entries[0].source.path
        self.entries: list[Entry] = []
        self.names: dict[Author, str] = {}
        """Authors who are known by their file."""
        self.numbers: set[int] = set()
        self.keys: dict[int, Key] = {}
        self.stamps: dict[Stamp, Entry] = {}
        self.authors: dict[Key, set[Author]] = {}
        self.people: set[Author] = set()
        self.extend(entries)

    def extend(self, entries: Sequence[Entry]) -> None:
        self.entries += entries
        for entry in entries:
            self.people.update(entry.authors)
            if entry.project is not None:
                self.numbers.add(entry.project)
            if entry.id != NO_ID:
                self.keys[entry.id] = entry.key
            if entry.stamp:
                self.stamps[entry.stamp] = entry
            if entry.key:
                self.authors.setdefault(entry.key, set()).update(entry.authors)


def gather(files: Sequence[Sequence[Entry]], named_key: bool) -> list[Project]:
    """Pages and repeated exports become one project. With a named key, any shared task is meant to be joined."""
    projects: list[Project] = []
    for entries in files:
        own = Project(entries)
        if same := next((project for project in projects if _is_same(project, own)), None):
            same.extend(entries)
        else:
            projects.append(own)
    if len(projects) > 1 and not named_key and _are_pages(projects):
        for other in projects[1:]:
            projects[0].extend(other.entries)
        del projects[1:]
    _name_authors(projects)
    return projects


def _is_same(first: Project, second: Project) -> bool:
    if first.numbers and second.numbers and first.numbers.isdisjoint(second.numbers):
        return False
    if stamps := sorted(first.stamps.keys() & second.stamps.keys(), key=lambda stamp: stamp[:2]):
        return all(_said(first, stamp) == _said(second, stamp) for stamp in islice(stamps, _STAMPS_CHECKED))
    if not (first.numbers and second.numbers) and len(first.people) == 1 and first.people == second.people:
        return False  # the usual case of hundreds of files, settled without comparing their tasks
    ids = first.keys.keys() & second.keys.keys()
    if any(first.keys[task] != second.keys[task] for task in ids):
        return False  # two instances, each counting from 1
    shared = first.authors.keys() & second.authors.keys()
    if first.numbers and second.numbers and 2 * len(shared) < min(len(first.authors), len(second.authors)):
        return True
    # One export, cut by annotator or at any row: the tasks come again, but mostly with other authors.
    return bool(ids) and 2 * sum(bool(first.authors[key] & second.authors[key]) for key in shared) < len(shared)


def _said(project: Project, stamp: Stamp) -> object:
    annotation = next(a for a in project.stamps[stamp].load().annotations if a.id == stamp[1])
    try:
        values = [(r.from_name, msgspec.json.decode(r.value)) for r in annotation.result if r.from_name]
    except msgspec.DecodeError:
        return None
    return sorted(msgspec.json.encode(value, order="sorted") for value in values)


def _are_pages(projects: Sequence[Project]) -> bool:
    """For files that do not say which project they come from."""
    if len(set().union(*(project.numbers for project in projects))) > 1:
        return False
    keys: dict[int, Key] = {}
    if any(keys.setdefault(task, key) != key for project in projects for task, key in project.keys.items()):
        return False
    holders = Counter(key for project in projects for key in project.authors)
    copies = Counter(entry.key for project in projects for entry in project.entries)
    # A text that repeats within one file says nothing by coming again in the next.
    shared = sum(count for key, count in holders.items() if 1 < count == copies[key])
    telling = sum(count for key, count in holders.items() if count == copies[key])
    return shared < _CHANCE_OVERLAP * telling


def _name_authors(projects: Sequence[Project]) -> None:
    """Where two projects have the same author on one task, as when all are "annotator 1", the file names the person."""
    if len(projects) == 1:
        return
    seen = Counter((key, author) for p in projects for key, authors in p.authors.items() for author in authors)
    clashing = {author for (_, author), count in seen.items() if count > 1}
    for project, name in zip(projects, _file_names([project.path for project in projects]), strict=True):
        authors = project.people
        if authors == {None}:
            if all(len(entry.authors) <= 1 for entry in project.entries):
                project.names = {None: name}
        elif clashing and len(authors) == 1:
            project.names = {author: name for author in authors if author in clashing or isinstance(author, int)}
        elif clashing:
            project.names = {author: f"{name}: annotator {author}" for author in authors if isinstance(author, int)}


def _file_names(paths: Sequence[Path]) -> list[str]:
    """The shortest form that tells them apart."""
    whole = [path.absolute() for path in paths]
    forms = ([p.stem for p in whole], [p.name for p in whole], [f"{p.parent.name}/{p.stem}" for p in whole])
    return next((names for names in forms if len(set(names)) == len(names)), [str(path) for path in whole])
