"""The "Needs review" tab of the Data Manager."""

from collections.abc import Mapping

from labelquorum.results.model import REVIEW_MARK
from labelquorum.settings import Settings
from labelquorum_worker.gateway import Gateway
from labelquorum_worker.plans import COLUMNS
from labelquorum_worker.remote import View

TITLE = "Needs review"
# The Data Manager drops any mark of ours when it saves a tab, so ours is known by its title and what it filters.
_SCORE, _RESULTS = "filter:tasks:predictions_score", "filter:tasks:predictions_results"
# As in Label Studio's own default tab, which hides the score too.
_HIDDEN = (
    "inner_id",
    "annotations_results",
    "annotations_ids",
    "predictions_model_versions",
    "predictions_results",
    "file_upload",
    "storage_filename",
    "created_at",
    "updated_at",
    "updated_by",
    "avg_lead_time",
    "draft_exists",
)


def layout(settings: Settings, score_is_ours: bool) -> dict[str, object]:
    # A prediction with no region has no note, so it is found by its score alone.
    low = {"filter": _SCORE, "operator": "less", "type": "Number", "value": settings.review_below}
    marked = {"filter": _RESULTS, "operator": "contains", "type": "String", "value": REVIEW_MARK}
    numbers = [f"tasks:data.{name}" for name in COLUMNS if settings.columns]
    return {
        **_plain(TITLE, score_is_ours),
        "filters": {"conjunction": "or", "items": [low, marked] if score_is_ours else [marked]},
        "ordering": ["tasks:predictions_score"] if score_is_ours else [],
        "columnsDisplayType": dict.fromkeys(numbers, "Number"),
    }


def _plain(title: str, with_score: bool) -> dict[str, object]:
    hidden = [f"tasks:{name}" for name in (*_HIDDEN, *([] if with_score else ["predictions_score"]))]
    return {"title": title, "type": "list", "target": "tasks", "hiddenColumns": {"explore": hidden, "labeling": hidden}}


def put(gateway: Gateway, project: int, data: Mapping[str, object]) -> None:
    views = gateway.views(project)
    if ours := next(filter(_is_ours, views), None):
        gateway.update("dm/views", ours.id, {"project": project, "data": data})
        return
    if not views:  # Label Studio shows its default tab only while none is saved
        gateway.create("dm/views", {"project": project, "data": _plain("Default", with_score=False)})
    gateway.create("dm/views", {"project": project, "data": data})


def remove(gateway: Gateway, project: int) -> None:
    for view in filter(_is_ours, gateway.views(project)):
        gateway.delete("dm/views", view.id)


def _is_ours(view: View) -> bool:
    data = view.data or {}
    items = (data.get("filters") or {}).get("items") or ()
    columns = {item.get("filter") for item in items}
    return data.get("title") == TITLE and bool(columns & {_SCORE, _RESULTS})
