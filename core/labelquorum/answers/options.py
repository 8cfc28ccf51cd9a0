"""A control's choices, as results store them and as people read them."""

from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_CONFIG_DEPTH
from labelquorum.results.config import Control

Path = tuple[str, ...]
"""A choice, from the outermost one down."""


class Options:
    def __init__(self, control: Control) -> None:
        self.paths = tuple(dict.fromkeys(option.path for option in control.options))
        self._listed = frozenset(self.paths)
        self._by_title = {(*option.path[:-1], option.title): option.path for option in control.options}
        self._nested = control.tag == "taxonomy" or control.flag("allownested")
        # Choices that come with the task or from a server are not in the config, and relations have no config.
        self._closed = bool(self.paths and control.to_name) and not {"value", "apiurl"} & set(control.attributes)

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


def name_of(path: Path) -> str:
    return " > ".join(path)
