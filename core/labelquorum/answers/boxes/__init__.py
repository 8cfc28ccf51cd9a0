"""Rectangles and ellipses, upright or turned."""

from labelquorum.answers.boxes.kind import BoxKind

__all__ = ["BoxKind"]
