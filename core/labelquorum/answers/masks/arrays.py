"""The mask vote on plain NumPy arrays."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from labelquorum.answers.masks.drawing import Drawing, Region, check_size
from labelquorum.answers.masks.kind import MaskKind
from labelquorum.answers.masks.overlay import union
from labelquorum.answers.masks.runs import Box, from_pixels, pack, to_pixels
from labelquorum.answers.protocol import Item, Scene
from labelquorum.errors import InputError
from labelquorum.results.config import Control
from labelquorum.settings import MaskMethod, Settings
from labelquorum.stats.arrays import Bools


def vote_masks(masks: ArrayLike | Sequence[ArrayLike], method: MaskMethod = "hybrid") -> Bools:
    """The consensus of several masks of one image, with all annotators trusted alike.

    `masks` is (annotators, height, width), or a list of masks of one shape. Each is boolean, or holds 0 outside and
    one other value inside. The result is a boolean (height, width).
    """
    if method not in get_args(MaskMethod):
        raise InputError(f"There is no mask method {method!r}. Use one of: {', '.join(get_args(MaskMethod))}.")
    each = [np.asarray(mask) for mask in (masks if isinstance(masks, Sequence) else np.atleast_1d(masks))]
    shapes = sorted({mask.shape for mask in each})
    if len(shapes) != 1 or len(shapes[0]) != 2:
        raise InputError(f"Give one or more 2-D masks of one shape. These have the shapes {shapes}.")
    size = shapes[0][1], shapes[0][0]
    check_size(*size)
    packed = [pack(from_pixels(_inside(mask))) for mask in each]
    kind = MaskKind(Control(name="masks", tag="brush", to_name="image"), Settings(mask_method=method))
    summary = kind.compare([Drawing((Region((), runs),), size) if runs else Drawing() for runs in packed], Scene())
    (choice,) = kind.choose([Item(0, tuple(map(str, range(len(each)))), summary)], kind.fit([]))
    return to_pixels(union([shape.mask for shape in choice.shapes]), Box(0, 0, *size)).view(np.bool_)


def _inside(mask: np.ndarray) -> Bools:
    if mask.dtype.kind in "biuf":
        inside: Bools = mask != 0
        if mask.dtype.kind == "b" or not (inside & (mask != mask.max())).any():
            return inside
    raise InputError(
        "A mask must be boolean, or hold 0 and one positive value. Threshold a soft mask (mask >= 0.5), "
        "and vote on a map of classes one class at a time (mask == 2)."
    )
