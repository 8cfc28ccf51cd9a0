"""Draw docs/images/mask-methods.png: five simulated annotators' masks, merged by each method.

python -m benchmarks.mask_methods
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from labelquorum.answers.masks.arrays import vote_masks

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "mask-methods.png"
METHODS = ("majority", "staple", "topological", "local-topological", "hybrid")
SIDE, ZOOM, VOTES, CAPTION = 100, 2, 5, 26
INK, FAINT, RIGHT, WRONG = (110, 70, 30), (235, 228, 222), (60, 120, 30), (40, 40, 190)

Shape = Callable[[np.ndarray, Callable[[float], int]], None]
"""Draws on a canvas. Its second argument gives a hand's error of some size, or 0 for the truth."""


def ring(canvas: np.ndarray, slip: Callable[[float], int]) -> None:
    cv2.circle(canvas, (50 + slip(2), 50 + slip(2)), 34 + slip(1), 1, 4)


def pair(canvas: np.ndarray, slip: Callable[[float], int]) -> None:
    middle = 50 + slip(2.5)
    for side in (-1, 1):
        radius = 18 + slip(1)
        cv2.circle(canvas, (middle + side * (radius + 2), 50 + slip(2)), radius, 1, -1)


def curve(canvas: np.ndarray, slip: Callable[[float], int]) -> None:
    x = np.arange(10, 91)
    points = np.c_[x + slip(2), 50 + slip(2) + (24 + slip(2)) * np.sin(x / 10)]
    cv2.polylines(canvas, [points.astype(np.int32)], False, 1, 2)


def blob(canvas: np.ndarray, slip: Callable[[float], int]) -> None:
    angles = np.linspace(0, 2 * np.pi, 22, endpoint=False)
    radii = 32 + 7 * np.sin(3 * angles) + [slip(4) for _ in angles]
    cv2.fillPoly(canvas, [(50 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)], 1)


def drawn(shape: Shape, rng: np.random.Generator | None = None) -> np.ndarray:
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    shape(canvas, lambda size: round(rng.normal(0, size)) if rng else 0)
    return canvas > 0


def pieces_and_holes(mask: np.ndarray) -> tuple[int, int]:
    pixels = mask.astype(np.uint8)
    return cv2.connectedComponents(pixels)[0] - 1, cv2.connectedComponents(1 - np.pad(pixels, 1), connectivity=4)[0] - 2


def caption(text: str, colour: tuple[int, int, int] = (40, 40, 40), scale: float = 0.42) -> np.ndarray:
    strip = np.full((CAPTION, SIDE * ZOOM, 3), 255, np.uint8)
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)[0][0]
    return cv2.putText(strip, text, ((SIDE * ZOOM - width) // 2, 16), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, 16)


def panel(share: np.ndarray, truth: np.ndarray, below: np.ndarray) -> np.ndarray:
    paper = np.where(truth[..., None], FAINT, 255)
    image = (paper + share[..., None] * (np.array(INK) - paper)).astype(np.uint8)
    return np.vstack((image.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1), below))


def main() -> None:
    rng = np.random.default_rng(0)
    rows = [np.hstack([caption(title, scale=0.55) for title in ("five votes", *METHODS)])]
    for shape in (ring, curve, pair, blob):
        truth, votes = drawn(shape), [drawn(shape, rng) for _ in range(VOTES)]
        row = [panel(np.mean(votes, axis=0), np.zeros_like(truth), caption("simulated annotators"))]
        for method in METHODS:
            mask = vote_masks(votes, method)
            found = pieces_and_holes(mask)
            text = f"IoU {(mask & truth).sum() / (mask | truth).sum():.2f}, pieces {found[0]}, holes {found[1]}"
            row.append(panel(mask, truth, caption(text, RIGHT if found == pieces_and_holes(truth) else WRONG)))
        rows.append(np.hstack(row))
    PICTURE.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(PICTURE), np.vstack(rows), (cv2.IMWRITE_PNG_COMPRESSION, 9))


if __name__ == "__main__":
    main()
