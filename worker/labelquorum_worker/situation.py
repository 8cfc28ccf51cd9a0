"""How a project stands: which backend is ours, what other models it has, and so which settings are safe."""

from collections.abc import Mapping

from msgspec import Struct

from labelquorum.errors import InputError
from labelquorum.results.model import MODEL_VERSION
from labelquorum.settings import Settings, parse_settings
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.remote import Backend, Models, Project
from labelquorum_worker.spec import all_versions
from labelquorum_worker.store import Record

BLIND_VERSION = "labelquorum-blind"
"""Our answer to /setup. Label Studio pre-fills the form with predictions of the version that /setup names, and none
has this one. It also stores the answer, by which we know our backend under any title."""


class Situation(Struct, frozen=True, kw_only=True):
    project: Project
    time: float
    """Label Studio's clock before anything else was read."""
    record: Record
    models: Models
    backend: Backend | None
    """Ours."""

    @property
    def version(self) -> str:
        """Of our predictions. The score column shows them only if it equals the backend's title."""
        return (self.backend and self.backend.title) or MODEL_VERSION

    @property
    def versions(self) -> tuple[str, ...]:
        return all_versions(self.version, self.record.versions)

    @property
    def other_model(self) -> str | None:
        """The name by which the project would pre-label from another model, if it has one."""
        live = [backend.title or "" for backend in self.models.live or () if not _is_ours(backend)]
        static = [v.model_version for v in self.models.static if v.model_version not in (None, *self.versions)]
        return next(iter([*live, *static]), None)

    @property
    def blocks_a_backend(self) -> bool:
        """Label Studio calls only a project's first backend."""
        live = self.models.live or ()
        return bool(live) and _is_ours(live[0]) and not all(map(_is_ours, live))

    @property
    def shielded(self) -> bool:
        """Whether our answer to /setup keeps the form blank. Label Studio finds the backend to ask by its title."""
        return self.backend is not None and self.backend.title not in (None, "", BLIND_VERSION)

    @property
    def has_published(self) -> bool:
        return self.count({self.version}) > 0

    def count(self, versions: set[str]) -> int:
        return sum(version.count for version in self.models.static if version.model_version in versions)

    def settings(self) -> Settings:
        return settings_in(self.backend.extra_params) if self.backend else self.record.settings

    def wanted(self, settings: Settings, published: bool) -> tuple[str | None, bool]:
        """The project's model version and pre-labeling switch that keep annotators blind and displace no model."""
        version, prelabeling = self.project.model_version, self.project.show_collab_predictions
        before = self.record.prelabeling_before
        leads_choice = prelabeling if before is None else before
        if (other := self.other_model) is not None:
            if not leads_choice:
                return version, False
            return other if version in self.versions or not prelabeling else version, True
        # Label Studio accepts only a version that a backend or a prediction has.
        ours = self.version if self.shielded or published else version
        if settings.prelabel_after:
            return ours, True
        if self.shielded:
            return ours, leads_choice
        # Without a backend to answer /setup, only the switch keeps the form blank.
        return ours, False if ours in self.versions else prelabeling

    def notices(self, settings: Settings) -> list[str]:
        found = []
        if (other := self.other_model) is not None:
            found.append(
                f"The project has another model ({other or 'unnamed'}), whose pre-labels come first. The score column "
                'may be that model\'s; the "Needs review" tab then finds doubtful tasks by a note in our predictions.'
            )
            if settings.prelabel_after:
                found.append(
                    "prelabel_after pre-fills nothing while the project has another model. Remove one of them."
                )
        elif not self.shielded and not settings.prelabel_after:
            found.append(
                '"Use predictions to prelabel tasks" is kept off: with no ML backend of ours in the project, or '
                "one that lacks a title, it would show annotators the consensus."
            )
        if settings.prelabel_after and settings.reopen:
            found.append("No task is reopened while prelabel_after is set, since a pre-filled form gives no vote.")
        if self.project.maximum_annotations < 2:
            found.append(f"The overlap is 1, so each new task gets one annotation. {_raise_overlap(self.project)}")
        return found


def look(gateway: Gateway, project: int, record: Record) -> Situation:
    found, time = gateway.project_and_time(project)
    if record.created_at != found.created_at:
        record = Record(created_at=found.created_at)
    models = gateway.models(project)
    backend = min(filter(_is_ours, models.live or ()), key=lambda one: one.id, default=None)
    return Situation(project=found, time=time, record=record, models=models, backend=backend)


def settings_in(extra_params: object) -> Settings:
    """Label Studio keeps them as they were sent: an object from its API, and text from its form."""
    origin = "the ML backend's extra params (in Label Studio, under Settings > Model)"
    if isinstance(extra_params, str):
        extra_params = extra_params.strip()
    if not extra_params:
        return Settings()
    return parse_settings(extra_params if isinstance(extra_params, Mapping) else str(extra_params), origin)


def require_overlap(gateway: Gateway, project: Project) -> None:
    if project.maximum_annotations < 2 and not gateway.count_tasks(project.id, with_several_annotations=True):
        raise InputError(
            f"Project {project.id} has no overlap: each task gets one annotation, so there is nothing to compare. "
            + _raise_overlap(project)
        )


def _raise_overlap(project: Project) -> str:
    return f"Run `labelquorum connect {project.id} --overlap 3` to ask for three."


def _is_ours(backend: Backend) -> bool:
    # While we pre-label, /setup answers the title.
    prelabels = backend.model_version == backend.title and "prelabel_after" in str(backend.extra_params)
    return backend.model_version == BLIND_VERSION or backend.title == MODEL_VERSION or prelabels
