"""All that a task's result depends on, apart from the task and the fit."""

import hashlib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct

import labelquorum
from labelquorum.pipeline.steps import Pipeline
from labelquorum.results.config import parse_config
from labelquorum.results.model import MODEL_VERSION, REGION_PREFIX, Prediction
from labelquorum.settings import Settings

_parsed = lru_cache(maxsize=16)(parse_config)


class Spec(Struct, frozen=True, kw_only=True):
    """When it changes, the project's cache is rebuilt."""

    label_studio: str
    created_at: str
    config: str
    overlap: int
    """Here because Label Studio changes every task's overlap with it, and dates none of them anew."""
    cohort: int = 100
    """The percentage of tasks that have that overlap. Changing it dates no task either."""
    settings: Settings
    version: str
    """The model version of our predictions."""
    versions: tuple[str, ...]
    """That one, and those that they may carry from before."""
    code: str

    def pipeline(self, names: Mapping[int, str] | None = None) -> Pipeline:
        controls = _parsed(self.config, "the project's labeling config")
        return Pipeline(controls, self.settings, model_version=self.version, names=names)

    @property
    def counted_versions(self) -> set[str]:
        """Predictions that matter to us. Bulk imports and deletions date no task, so the poll counts these."""
        return {*self.versions, *self.settings.voting_models, *self.settings.scored_models}


def all_versions(current: str, former: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({MODEL_VERSION, current, *former}))


def is_our_own(prediction: Prediction, versions: tuple[str, ...]) -> bool:
    """Whether we may change it. The version alone is no proof, since another model may go by our backend's title."""
    ids = (str(result.id) for result in prediction.result if result.id is not None)
    return prediction.model_version in versions and (
        not prediction.result or any(name.startswith(REGION_PREFIX) for name in ids)
    )


@cache
def code_version() -> str:
    """Changes with any code that shapes what the cache holds, also between releases."""
    here = Path(__file__).parent
    library = Path(labelquorum.__file__).parent.rglob("*.py")
    digest = hashlib.sha256()
    for file in (*sorted(library), *sorted(here.glob("*.py"))):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
