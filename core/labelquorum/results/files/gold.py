"""A gold file's answers, matched to the tasks that were voted on."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from labelquorum.errors import InputError
from labelquorum.results.files.decode import NO_ID
from labelquorum.results.files.index import Entry, Key, field_names, key_names, key_of
from labelquorum.results.model import GOLD, Annotation, LeftOut, Task

NO_SUCH_TASK = "The gold answer belongs to no task"


class Gold:
    def __init__(self, gold: Sequence[Entry], votes: Sequence[Entry], join_key: str | None) -> None:
        own, self._names = key_names([gold, votes], join_key)
        column = gold[0].source.key
        if column and not join_key and not own and all(entry.id == NO_ID for entry in gold):
            # A plain table names its tasks by one field of their data, and does not say which.
            values = {entry.fields.get(column) for entry in gold}
            hits = Counter(name for entry in votes for name, value in entry.fields.items() if value in values)
            own, self._names = [column], sorted(hits, key=lambda name: (-hits[name], name))[:1]
        self._entries: dict[Key, list[Entry]] = {}
        for entry in gold:
            self._entries.setdefault(key_of(entry, own), []).append(entry)
        answered = {r.from_name for entry in gold for annotation in entry.load().annotations for r in annotation.result}
        # A file with one column says nothing of the other controls, not that they are empty.
        self._covers = tuple(sorted(answered)) or None
        known = {key_of(entry, self._names) for entry in votes} - {()}
        path = gold[0].source.path
        if known.isdisjoint(self._entries):
            raise InputError(
                f"No task of the gold file {path} matches a task of the votes by {', '.join(own) or 'id'}. "
                f"Name what they share with --join-key: one of {', '.join(sorted(field_names(votes) | {'id'}))}."
            )
        self.left_out = [
            LeftOut(NO_SUCH_TASK, f"{path.name}: {', '.join(key)}")
            for key, entries in sorted(self._entries.items())
            for entry in entries
            if key not in known and entry.authors
        ]

    def add_to(self, task: Task, entry: Entry) -> Task:
        key = key_of(entry, self._names)
        found = self._entries.get(key, []) if key else []
        # Tasks with the same data are told apart by their ids, where those agree.
        pieces = [gold.load() for gold in [gold for gold in found if gold.id == entry.id] or found]
        if not pieces:
            return task
        return replace(
            task,
            annotations=(*task.annotations, *(self._as_gold(a) for piece in pieces for a in piece.annotations)),
            left_out=(*task.left_out, *(note for piece in pieces for note in piece.left_out)),
        )

    def _as_gold(self, annotation: Annotation) -> Annotation:
        return replace(annotation, completed_by=GOLD, updated_by=None, parent_prediction=None, covers=self._covers)
