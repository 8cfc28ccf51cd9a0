"""A private Label Studio: on loopback, with its telemetry off, and with a database of its own.

LABELQUORUM_LABEL_STUDIO_VERSION picks another release. LABELQUORUM_LABEL_STUDIO_POSTGRES, such as
postgresql://user:password@127.0.0.1:5432/name, names an empty database to use in place of SQLite.
"""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx

from labelquorum.errors import LabelquorumError
from labelquorum_backend.demo.environments import cached, environment, run
from labelquorum_backend.demo.processes import LOOPBACK, Server, answers, free_port

VERSION = "1.23.2"
DATABASE_FILE = "label_studio.sqlite3"
OWNER = "lead@example.com"
# Imports are slow on a busy machine.
REQUEST_SECONDS = 120
_IMPORT_ATTEMPTS = 5

SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
    "REDIS_ENABLED": "false",
    "DJANGO_DB": "sqlite",
    # By default Label Studio calls no local address. This opens loopback and keeps the private networks closed.
    "USE_DEFAULT_BANNED_SUBNETS": "false",
    "USER_ADDITIONAL_BANNED_SUBNETS": "10.0.0.0/8,100.64.0.0/10,169.254.0.0/16,172.16.0.0/12,192.168.0.0/16,"
    "fc00::/7,fe80::/10",
}


@dataclass(frozen=True)
class Account:
    email: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class LabelStudio:
    url: str
    owner: Account
    legacy_token: str = field(repr=False)
    personal_token: str = field(repr=False)

    def api(self) -> httpx.Client:
        """The owner's client. A reply that is no success raises."""
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Token {self.legacy_token}"},
            timeout=REQUEST_SECONDS,
            trust_env=False,
            event_hooks={"response": [_refuse_errors]},
        )

    def sign_up(self, email: str) -> Account:
        """A new user who can log in."""
        account = Account(email, secrets.token_urlsafe(12))
        with session(self.url, account, form="/user/signup/"):
            return account


def user(api: httpx.Client, name: str) -> int:
    """The id of NAME@example.com, who is created if need be."""
    email = f"{name}@example.com"
    known = next((found for found in api.get("/api/users/").json() if found["email"] == email), None)
    return int((known or api.post("/api/users/", json={"email": email, "username": name}).json())["id"])


def import_tasks(api: httpx.Client, project: int, tasks: Sequence[object], annotations: int) -> list[int]:
    """Returns the tasks' ids. An import that meets a locked SQLite database loses its annotations, yet succeeds."""
    for _ in range(_IMPORT_ATTEMPTS):
        made = api.post(f"/api/projects/{project}/import", params={"return_task_ids": "true"}, json=tasks).json()
        if made["annotation_count"] == annotations:
            return list(made["task_ids"])
        selection = {"selectedItems": {"all": False, "included": made["task_ids"]}}
        api.post("/api/dm/actions", params={"id": "delete_tasks", "project": project}, json=selection)
    raise LabelquorumError(f"Label Studio lost the annotations of {_IMPORT_ATTEMPTS} imports into project {project}.")


def _refuse_errors(reply: httpx.Response) -> None:
    if reply.is_error:
        reply.read()
        raise LabelquorumError(
            f"Label Studio answered {reply.request.method} {reply.url.path} with {reply.status_code}: {reply.text}"
        )


@contextmanager
def session(url: str, account: Account, form: str = "/user/login/") -> Iterator[httpx.Client]:
    """A client that is logged in as a browser would be."""
    with httpx.Client(
        base_url=url, timeout=REQUEST_SECONDS, trust_env=False, event_hooks={"response": [_refuse_errors]}
    ) as client:
        client.get(form)
        fields = {"email": account.email, "password": account.password}
        if not client.post(form, data=fields | {"csrfmiddlewaretoken": client.cookies["csrftoken"]}).is_redirect:
            raise LabelquorumError(f"Label Studio's form {form} refused {account.email}.")
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        yield client


@contextmanager
def launch(
    folder: Path,
    port: int = 0,
    settings: Mapping[str, str] | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[tuple[LabelStudio, Server]]:
    """Run a new Label Studio with its data in `folder`. `settings` are its own, without the LABEL_STUDIO_ prefix."""
    version = os.environ.get("LABELQUORUM_LABEL_STUDIO_VERSION", VERSION)
    program = environment(f"label-studio-{version}", [f"label-studio=={version}"], say) / "label-studio"
    folder.mkdir(parents=True, exist_ok=True)
    database = _postgres_settings()
    if not database:
        shutil.copy(_migrated_database(program, version, say), folder)

    port = free_port(port)
    url = f"http://{LOOPBACK}:{port}"
    owner, legacy_token = Account(OWNER, secrets.token_urlsafe(12)), secrets.token_hex(20)
    ours = {"HOST": url, "USERNAME": owner.email, "PASSWORD": owner.password, "USER_TOKEN": legacy_token}
    options = ["--no-browser", "--enable-legacy-api-token", "--internal-host", LOOPBACK, "--port", str(port)]
    say("Starting Label Studio")
    with Server(
        [program, "start", *options],
        folder / "label-studio.log",
        lambda: answers(f"{url}/health"),
        _variables(folder, {**ours, **database, **(settings or {})}),
    ) as server:
        with session(url, owner) as client:
            personal_token = client.post("/api/token/").json()["token"]
        yield LabelStudio(url, owner, legacy_token, personal_token), server


def _variables(folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """The user's own LABEL_STUDIO_ variables describe their real server, so none of them is passed on."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LABEL_STUDIO_")}
    places = {"BASE_DATA_DIR": str(folder), "DATABASE_NAME": str(folder / DATABASE_FILE)}
    return inherited | {f"LABEL_STUDIO_{name}": value for name, value in {**SETTINGS, **places, **settings}.items()}


def _migrated_database(program: Path, version: str, say: Callable[[str], None]) -> Path:
    """An empty database to copy: migrating takes four times as long as the rest of a start."""

    def migrate(folder: Path) -> None:
        say("Preparing Label Studio's database (once)")
        # Every command migrates first, and this one does nothing else.
        run([str(program), "version"], "Preparing Label Studio's database", folder, _variables(folder, {}))

    return cached(f"label-studio-{version}-database", migrate) / DATABASE_FILE


def _postgres_settings() -> dict[str, str]:
    address = urlsplit(os.environ.get("LABELQUORUM_LABEL_STUDIO_POSTGRES", ""))
    if not address.hostname:
        return {}
    return {
        "DJANGO_DB": "default",
        "POSTGRE_HOST": address.hostname,
        "POSTGRE_PORT": str(address.port or 5432),
        "POSTGRE_USER": unquote(address.username or ""),
        "POSTGRE_PASSWORD": unquote(address.password or ""),
        "POSTGRE_NAME": address.path.lstrip("/"),
    }
