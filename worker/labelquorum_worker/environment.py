"""Where Label Studio, Redis and the data folder are. Nothing is checked until it is used."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_data_path

from labelquorum.errors import InputError, LabelquorumError

# An idle poll is five small requests; this is also how late a lost webhook can make a prediction.
POLL_SECONDS = 30.0
_LONGEST_POLL_SECONDS = 86_400
_SHORTEST_SECRET = 16
HIDDEN = "[hidden]"
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]*:[^/\s]*(?=@)")


@dataclass(frozen=True, kw_only=True)
class Environment:
    label_studio_url: str = ""
    api_key: str = field(default="", repr=False)
    data_dir: Path
    redis_url: str | None = field(default=None, repr=False)
    backend_url: str | None = None
    """The address at which Label Studio calls the backend."""
    public_url: str | None = None
    """The address at which a browser reaches the backend."""
    label_studio_public_url: str | None = None
    """The address at which a browser reaches Label Studio."""
    poll_seconds: float = POLL_SECONDS
    given_secret: str | None = field(default=None, repr=False)

    @classmethod
    def from_variables(cls, variables: Mapping[str, str] = os.environ) -> Self:
        def read(name: str) -> str | None:
            return variables.get(name, "").strip() or None

        folder = read("LABELQUORUM_DATA_DIR")
        return cls(
            label_studio_url=read("LABEL_STUDIO_URL") or "",
            api_key=read("LABEL_STUDIO_API_KEY") or "",
            data_dir=Path(folder).expanduser() if folder else user_data_path("labelquorum"),
            redis_url=read("REDIS_URL"),
            backend_url=read("LABELQUORUM_BACKEND_URL"),
            public_url=read("LABELQUORUM_PUBLIC_URL"),
            label_studio_public_url=read("LABELQUORUM_LABEL_STUDIO_PUBLIC_URL"),
            poll_seconds=_seconds(read("LABELQUORUM_POLL_SECONDS")),
            given_secret=read("LABELQUORUM_SECRET"),
        )

    def folder(self) -> Path:
        """The data folder, created if need be, and closed to other users."""
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.data_dir.stat().st_mode & 0o077:
                self.data_dir.chmod(0o700)
        except OSError as error:
            raise _unusable(self.data_dir, error) from None
        return self.data_dir

    def secret(self) -> str:
        """What every caller of the backend must present. It is generated on first use."""
        if given := self.given_secret:
            if len(given) < _SHORTEST_SECRET or not (given.isascii() and given.isprintable()):
                raise InputError(
                    f"LABELQUORUM_SECRET needs at least {_SHORTEST_SECRET} ASCII characters. "
                    "Make it longer, or unset it to have one generated."
                )
            return given
        file = self.folder() / "secret"
        try:
            with FileLock(file.with_suffix(".lock")):
                file.touch(mode=0o600)
                if not file.read_bytes().strip():
                    file.write_text(secrets.token_hex(24))
                return file.read_text(errors="replace").strip()
        except OSError as error:
            raise _unusable(self.data_dir, error) from None


def web_address(url: str, name: str) -> str:
    """A checked http(s) address, without a closing slash. `name` says in the error where it came from."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or any(character in url for character in " ?#"):
        raise InputError(f"{name} must be an address that starts with http:// or https://, such as http://host:8080.")
    return url.rstrip("/")


def without_login(url: str) -> str:
    """An address that is safe to show."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")


def hide_logins(text: str) -> str:
    """For a message that may quote addresses."""
    return _URL_PASSWORD.sub(HIDDEN, text)


def _seconds(text: str | None) -> float:
    try:
        seconds = POLL_SECONDS if text is None else float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _LONGEST_POLL_SECONDS:
        raise InputError(f"LABELQUORUM_POLL_SECONDS must be a number above 0 and at most {_LONGEST_POLL_SECONDS}.")
    return seconds


def _unusable(folder: Path, error: OSError) -> LabelquorumError:
    return LabelquorumError(
        f"Cannot use the data folder {folder}: {error.strerror}. Set LABELQUORUM_DATA_DIR to a folder of your own."
    )
