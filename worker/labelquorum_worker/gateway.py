"""Everything that the service asks of Label Studio."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Literal, Self

import msgspec
from msgspec import Raw, Struct

from labelquorum.errors import LabelquorumError
from labelquorum.results.model import Person, Prediction
from labelquorum_worker.environment import Environment
from labelquorum_worker.remote import Backend, Identified, Models, Page, Project, View, Webhook
from labelquorum_worker.transport import RefusedError, Transport

Resource = Literal["projects", "tasks", "predictions", "ml", "webhooks", "dm/views"]

# Label Studio applies this list to annotations and predictions too. It takes under half the time of a full read.
_TASK_FIELDS = (
    "id,data,overlap,annotations,result,completed_by,updated_by,was_cancelled,ground_truth,lead_time,"
    "created_at,updated_at,parent_prediction,parent_annotation,last_action,predictions,model_version,score"
)
# A page of this size takes Label Studio about a second. Nothing is known of the tasks' size before the first.
_PAGE_BYTES = 8_000_000
_FIRST_PAGE_TASKS = 50
_MOST_PAGE_TASKS = 2_000
# The ids travel in the address, which web servers cut off at a few kilobytes.
_IDS_PER_REQUEST = 200
# A bulk import recounts the whole project: 80 s at 50,000 tasks.
_IMPORT_SECONDS = 1_800


class UnknownProjectError(LabelquorumError):
    """The project was deleted, never existed, or belongs to another organization."""


class _Created(Struct):
    created: int


class _Data(Struct):
    data: dict[str, Raw]


class Gateway:
    """Safe to share between threads, but not across a fork."""

    def __init__(self, environment: Environment) -> None:
        self._transport = Transport(environment)
        self._names: dict[int, str | None] = {}
        self.url = self._transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def check_token(self) -> None:
        try:
            self._transport.get("api/current-user/whoami", Identified)
        except RefusedError as error:
            raise self._transport.stranger(f"it answers {error.status} where its API should be") from None

    def project(self, project: int) -> Project:
        return self.project_and_time(project)[0]

    def project_and_time(self, project: int) -> tuple[Project, float]:
        """With Label Studio's own clock, by which it dates changes."""
        try:
            fields = {"include": ",".join(Project.__struct_fields__)}
            reply = self._transport.request("GET", f"api/projects/{project}/", fields)
        except RefusedError as error:
            if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            self.check_token()
            raise UnknownProjectError(
                f"Label Studio at {self.url} has no project {project} that this token may open. "
                "A project's number follows /projects/ in its address."
            ) from None
        date = reply.headers.get("date")
        return self._transport.decode(reply, Project), parsedate_to_datetime(date).timestamp() if date else time.time()

    def models(self, project: int) -> Models:
        """Unlike `backends`, this makes Label Studio call nobody."""
        path = f"api/projects/{project}/model-versions/"
        return self._transport.get(path, Models, extended="true", include_live_models="true")

    def backends(self, project: int) -> list[Backend]:
        """Label Studio calls each backend first, so their states are fresh."""
        return self._transport.get("api/ml/", list[Backend], project=project)

    def webhooks(self, project: int) -> list[Webhook]:
        return self._transport.get("api/webhooks/", list[Webhook], project=project)

    def views(self, project: int) -> list[View]:
        return self._transport.get("api/dm/views/", list[View], project=project)

    def predictions(self, task: int) -> list[Prediction]:
        return self._transport.get("api/predictions/", list[Prediction], task=task)

    def names(self, users: Collection[int]) -> dict[int, str]:
        """E-mail addresses by user id. The list is fetched again only for a user who is new."""
        if any(user not in self._names for user in users):
            found = self._transport.get("api/users/", list[Person])
            known = {person.id: person.email for person in found if person.id is not None}
            self._names = dict.fromkeys(users) | self._names | known
        return {user: name for user, name in self._names.items() if name}

    def count_tasks(self, project: int, with_several_annotations: bool = False) -> int:
        filters = [_above("total_annotations", 1)] if with_several_annotations else []
        return self._page(project, filters, None, 1, "id").total

    def pages(
        self, project: int, *, after: int = 0, since: float | None = None, ids: Sequence[int] | None = None
    ) -> Iterator[tuple[dict[int, Raw], int]]:
        """Tasks by id, in its order, with the number that remain. Paging by id cannot skip a task, as an offset can."""
        changed = [] if since is None else [_above("updated_at", _moment(since))]
        size = _FIRST_PAGE_TASKS
        while True:
            page = self._page(project, [_above("id", after), *changed], ids, size, _TASK_FIELDS)
            if not page.tasks:
                return
            tasks = {msgspec.json.decode(task, type=Identified).id: task for task in page.tasks}
            yield tasks, page.total - len(tasks)
            if page.total <= len(tasks):
                return
            after = max(tasks)
            size = max(1, min(_MOST_PAGE_TASKS, _PAGE_BYTES * len(tasks) // sum(map(len, page.tasks))))

    def tasks_by_id(self, project: int, ids: Sequence[int]) -> Iterator[dict[int, Raw]]:
        """Pages of those that still exist."""
        for start in range(0, len(ids), _IDS_PER_REQUEST):
            for tasks, _ in self.pages(project, ids=ids[start : start + _IDS_PER_REQUEST]):
                yield tasks

    def task_data(self, project: int, task: int) -> dict[str, Raw] | None:
        """As it is stored, with no address resolved. Opening the task itself would make Label Studio ask a model."""
        found = self._page(project, [], [task], 1, "id,data").tasks
        return msgspec.json.decode(found[0], type=_Data).data if found else None

    def create(self, resource: Resource, fields: object) -> int:
        return self._transport.decode(self._transport.send("POST", f"api/{resource}/", fields), Identified).id

    def update(self, resource: Resource, number: int, fields: object) -> None:
        self._transport.send("PATCH", _path(resource, number), fields)

    def delete(self, resource: Resource, number: int) -> None:
        """What is gone already counts as deleted."""
        try:
            self._transport.send("DELETE", _path(resource, number))
        except RefusedError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    def import_predictions(self, project: int, predictions: Sequence[Raw]) -> int:
        """How many were stored. Label Studio drops those that it finds invalid, and does not say which."""
        path = f"api/projects/{project}/import/predictions"
        return self._transport.decode(
            self._transport.send("POST", path, predictions, _IMPORT_SECONDS), _Created
        ).created

    def _page(
        self, project: int, filters: Sequence[Mapping[str, object]], ids: Sequence[int] | None, size: int, fields: str
    ) -> Page:
        query: dict[str, object] = {"filters": {"conjunction": "and", "items": filters}, "ordering": ["tasks:id"]}
        if ids is not None:
            query["selectedItems"] = {"all": False, "included": ids}
        whole = {"fields": "all"} if fields == _TASK_FIELDS else {}
        # `review` spares Label Studio the Data Manager's columns, and keeps it from asking a model for predictions.
        lean = {"include": fields, "resolve_uri": "false", "review": "true"}
        options = {"project": project, "page_size": size, **lean, **whole}
        return self._transport.get("api/tasks/", Page, query=msgspec.json.encode(query).decode(), **options)


def _path(resource: Resource, number: int) -> str:
    return f"api/{resource}/{number}{'' if resource == 'ml' else '/'}"


def _above(column: str, value: int | str) -> dict[str, object]:
    kind = "Number" if isinstance(value, int) else "Datetime"
    return {"filter": f"filter:tasks:{column}", "operator": "greater", "type": kind, "value": value}


def _moment(seconds: float) -> str:
    """The only form that Label Studio's filter accepts."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
