"""One project while its lease is held: what is known of it, and the changes to its settings."""

import logging
from typing import Any

import msgspec
from msgspec.structs import replace

from labelquorum.settings import Settings
from labelquorum_worker import hooks, tab
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.situation import look
from labelquorum_worker.store import Store

log = logging.getLogger(__name__)


class Session:
    def __init__(self, gateway: Gateway, store: Store, project: int) -> None:
        self.gateway, self.store, self.project = gateway, store, project
        self._saved = store.record(project)
        self.situation = look(gateway, project, self._saved)
        if self._saved.created_at not in ("", self.situation.project.created_at):
            store.forget(project)

    def look_again(self) -> None:
        self.situation = look(self.gateway, self.project, self.situation.record)

    def remember(self, **fields: Any) -> None:
        record = replace(self.situation.record, **fields)
        if record != self._saved:
            self.store.save(self.project, record)
        self._saved, self.situation = record, replace(self.situation, record=record)

    def remember_backend(self) -> None:
        """So that the settings and our predictions outlive the backend's entry, which anyone can delete or rename."""
        found = self.situation
        if found.backend:
            self.remember(settings=found.settings(), versions=found.versions, backend_url=found.backend.url)

    def step_aside(self, secret: str) -> None:
        """Take our backend out where it keeps another from being called. The webhook then does its work."""
        found = self.situation
        if not found.backend or not found.blocks_a_backend:
            return
        ours = hooks.find(self.gateway, self.project, found.backend.url, secret)
        for webhook in ours:
            if "Authorization" not in webhook.headers:  # a `sync` may have another secret than the service
                hooks.authorize(self.gateway, webhook, secret)
        self.remember(polling=not ours)
        self.make_safe(found.settings(), published=False)
        self.gateway.delete("ml", found.backend.id)
        log.warning("Removed our ML backend, which kept another from being called", extra={"project": self.project})
        self.look_again()

    def make_safe(self, settings: Settings, published: bool) -> None:
        """Bring the project's pre-labeling settings to what `Situation.wanted` says, and remember what they were."""

        def differ() -> bool:
            project = self.situation.project
            return self.situation.wanted(settings, published) != (
                project.model_version,
                project.show_collab_predictions,
            )

        if not differ():
            return
        self.look_again()
        if not differ():
            return
        project, record = self.situation.project, self.situation.record
        version, prelabeling = self.situation.wanted(settings, published)
        before = project.show_collab_predictions if record.prelabeling_before is None else record.prelabeling_before
        if prelabeling != before:
            self.remember(prelabeling_before=before)
        # In one request: the switch alone resets the version, and the version alone may pre-fill the form.
        fields = {"model_version": version or "", "show_collab_predictions": prelabeling}
        self.gateway.update("projects", self.project, fields)
        if prelabeling == before:
            self.remember(prelabeling_before=None)
        changed = replace(project, model_version=version or "", show_collab_predictions=prelabeling)
        self.situation = replace(self.situation, project=changed)

    def put_tab(self, settings: Settings) -> None:
        found = self.situation
        layout = tab.layout(settings, found.other_model is None or found.project.model_version == found.version)
        if (written := msgspec.json.encode(layout).decode()) != found.record.tab:
            tab.put(self.gateway, self.project, layout)
            self.remember(tab=written)
