"""Label Studio's JSON as typed values. A result's `value` stays undecoded until its kind of answer reads it."""

from msgspec import Raw, Struct, field

NOTHING = Raw(b"{}")

MODEL_VERSION = "labelquorum"
"""The model version of our predictions, unless the backend was added under another title."""

REGION_PREFIX = "labelquorum-"
"""Starts the id of every result that we write. The editor's own ids are shorter, so none can start with it."""

REVIEW_MARK = "labelquorum: needs review"
"""In the notes of a prediction that needs review, where the Data Manager's tab can find it."""

GOLD = "labelquorum:gold"
"""The author given to annotations that come from a gold file."""


class Note(Struct, frozen=True, gc=False):
    text: tuple[str, ...]


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One entry of an annotation's or prediction's `result` list."""

    id: str | int | None = None
    from_name: str = ""
    to_name: str = ""
    type: str = ""
    value: Raw = NOTHING
    original_width: float | None = None
    original_height: float | None = None
    image_rotation: float | None = None
    original_length: float | None = None
    item_index: int | None = None
    parent: str | int | None = field(default=None, name="parentID")
    """The id of the region that this one is grouped under, such as a joint's box."""
    origin: str | None = None
    score: float | None = None
    meta: Raw = NOTHING
    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: str | None = None
    labels: tuple[str, ...] | None = None
    """A relation's labels. Routing also puts here the labels that a separate Labels control gave a region."""


class Person(Struct, frozen=True, gc=False):
    id: int | None = None
    email: str | None = None


class Prediction(Struct, frozen=True, kw_only=True, gc=False):
    id: int | None = None
    model_version: str | None = None
    score: float | None = None
    result: tuple[Result, ...] = ()


class Approval(Struct, frozen=True, gc=False):
    """A reviewer's acceptance or rejection of an annotation, in Label Studio Enterprise."""

    accepted: bool | None = None
    created_at: str | None = None


class Annotation(Struct, frozen=True, kw_only=True, gc=False):
    id: int | str | None = None
    completed_by: int | str | Person | None = None
    updated_by: int | Person | None = None
    result: tuple[Result, ...] = ()
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    lead_time: float | None = None
    created_at: str | None = None
    """ISO 8601, in UTC."""
    updated_at: str | None = None
    parent_prediction: int | None = None
    prediction: Prediction | int | None = None
    """In exports: the parent prediction or, if there is none, any prediction of the task."""
    parent_annotation: int | None = None
    """The annotation that this one was duplicated from."""
    last_action: str | None = None
    reviews: tuple[Approval, ...] = ()
    covers: tuple[str, ...] | None = field(default=None, name="labelquorum_covers")
    """Set by the reader of a gold file: the controls that the file answers at all."""


class LeftOut(Struct, frozen=True, array_like=True, gc=False):
    """Something that was not used, and why. The report groups these by `reason`."""

    reason: str
    """The same words for every case of its kind."""
    detail: str = ""
    """Which annotator, region or value."""


class Task(Struct, frozen=True, kw_only=True, gc=False):
    id: int
    data: Raw = NOTHING
    annotations: tuple[Annotation, ...] = ()
    predictions: tuple[Prediction | int, ...] = ()
    """Exports hold ids alone."""
    overlap: int | None = None
    project: int | None = None
    updated_at: str | None = None
    left_out: tuple[LeftOut, ...] = ()
    """What the reader could not decode."""
