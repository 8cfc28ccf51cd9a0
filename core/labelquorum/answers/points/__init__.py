"""Key points: named joints and landmarks, and points that count things."""

from labelquorum.answers.points.kind import PointKind

__all__ = ["PointKind"]
