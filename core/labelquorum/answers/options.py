"""A control's choices, as results store them and as people read them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from labelquorum.answers.protocol import Scene
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_CONFIG_DEPTH
from labelquorum.results.config import Control

Path = tuple[str, ...]
"""A choice, from the outermost one down."""

# A longer list is not kept with each task. Guesses among so many options hardly ever agree.
_MOST_OFFERED = 256


class Options:
    def __init__(self, control: Control) -> None:
        self.paths = tuple(dict.fromkeys(option.path for option in control.options))
        self._listed = frozenset(self.paths)
        self._by_title = {(*option.path[:-1], option.title): option.path for option in control.options}
        self._nested = control.tag == "taxonomy" or control.flag("allownested")
        # Choices that come with the task or from a server are not in the config, and relations have no config.
        self._closed = bool(self.paths and control.to_name) and not {"value", "apiurl"} & set(control.attributes)
        source = control.attributes.get("value", "")
        self._source = replace(control, data_key=source[1:]) if source.startswith("$") else None

    def offered(self, scene: Scene) -> tuple[Path, ...]:
        """Where the options come with the task: the config's and then the task's. Else, or if it has none, nothing."""
        if self._source is None:
            return ()
        own = tuple(_paths(scene.object(self._source), ()))
        paths = tuple(dict.fromkeys(self.paths + own))
        return paths if own and len(paths) <= _MOST_OFFERED else ()

    def common_to(self, offers: Iterable[tuple[Path, ...]]) -> tuple[Path, ...] | None:
        """The options of every task, or None if they differ between tasks. `offers` come from `offered`."""
        lists = set() if self._source is None else set(offers) - {()}
        return None if len(set(map(frozenset, lists))) > 1 else min(lists, default=self.paths)

    def path(self, stored: str | Path) -> Path:
        """A vote from before a choice got its alias counts for that choice."""
        if not stored:
            raise MalformedResultError("a choice is empty")
        if not isinstance(stored, str) and len(stored) > MAX_CONFIG_DEPTH:
            raise MalformedResultError(f"a choice nests deeper than the limit of {MAX_CONFIG_DEPTH}")
        path: Path = ()
        for step in (stored,) if isinstance(stored, str) else stored:
            path = (*path, step)
            if path not in self._listed:
                path = self._by_title.get(path, path)
        return path

    def is_unknown(self, path: Path) -> bool:
        return self._closed and path not in self._listed

    def stored(self, path: Path) -> str | Path:
        return path if self._nested or len(path) > 1 else path[0]


def _paths(entries: object, parent: Path) -> Iterator[Path]:
    """The options in a task's data, which are objects with a `value` and perhaps an `alias` and `children`."""
    if not isinstance(entries, list) or len(parent) >= MAX_CONFIG_DEPTH:
        return
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {"value": entry}
        name = fields.get("alias") or fields.get("value")
        if isinstance(name, str | int | float) and name != "":
            path = (*parent, str(name))
            yield path
            yield from _paths(fields.get("children"), path)


def name_of(path: Path) -> str:
    return " > ".join(path)
