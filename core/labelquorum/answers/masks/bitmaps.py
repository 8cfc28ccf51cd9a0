"""Bitmask results: a PNG in a data URL, whose alpha channel is the mask."""

import base64
import struct

import cv2
import numpy as np

from labelquorum.answers.masks.rle import OPAQUE
from labelquorum.answers.masks.runs import Box, Runs, Size, from_pixels, to_pixels
from labelquorum.errors import MalformedResultError

_PREFIX = "data:image/png;base64,"
_PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR"
_NO_PNG = "`imageDataURL` is not a PNG image in a data URL"


def unwrap(url: str) -> tuple[bytes, Size]:
    """The PNG, and the size that its header states."""
    try:
        png = base64.b64decode(url.removeprefix(_PREFIX), validate=True)
        signature, width, height = struct.unpack_from(f">{len(_PNG)}sII", png)
    except (ValueError, struct.error):
        raise MalformedResultError(_NO_PNG) from None
    if signature != _PNG:
        raise MalformedResultError(_NO_PNG)
    return png, (width, height)


def decode(png: bytes) -> Runs:
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise MalformedResultError("the PNG in `imageDataURL` is damaged")
    if image.ndim != 3 or image.shape[2] != 4 or image.dtype != np.uint8:
        raise MalformedResultError("the PNG in `imageDataURL` has no 8-bit alpha channel to hold the mask")
    return from_pixels(cv2.extractChannel(image, 3) >= OPAQUE)


def encode(mask: Runs, size: Size) -> str:
    image = np.zeros((size[1], size[0], 4), np.uint8)
    image[:, :, 3] = to_pixels(mask, Box(0, 0, *size)) * 255
    return _PREFIX + base64.b64encode(cv2.imencode(".png", image)[1].tobytes()).decode()
