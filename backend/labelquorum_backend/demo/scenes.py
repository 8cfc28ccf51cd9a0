"""Generated pictures and sentences, each with its true answer."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 480, 360
ANGLES = np.linspace(0, 2 * np.pi, 28, endpoint=False)

SHAPES = ("Circle", "Oval", "Square", "Triangle")
CELLS = ("Cell", "Ring")
ENTITIES = {
    "Vessel": ("the Northern Tern", "the Blue Heron", "the Morning Star", "the Old Salt", "the Sea Holly"),
    "Port": ("Cape Town", "Rotterdam", "Buenos Aires", "Singapore", "Port Said", "Valparaiso"),
    "Cargo": ("green coffee", "steel coils", "frozen fish", "raw cotton", "copper ore"),
}
_SENTENCES = (
    ("On Monday", "Vessel", "left", "Port", "with a load of", "Cargo", "on board."),
    ("Customs officers in", "Port", "held the", "Cargo", "that", "Vessel", "had brought."),
    ("A storm kept", "Vessel", "out of", "Port", "so the", "Cargo", "came late."),
)
_COLOURS = {"Cell": (150, 110, 205), "Ring": (190, 130, 60), "shape": (150, 95, 50)}

Points = NDArray[np.float64]
Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Cell:
    """A blob with a wavy outline. A ring has a hole of half its size."""

    label: str
    centre: Points
    radii: Points
    """One for each of ANGLES."""

    def outline(self, scale: float = 1) -> Points:
        return np.column_stack([self.radii * np.cos(ANGLES), self.radii * np.sin(ANGLES)]) * scale + self.centre

    def mask(self) -> Pixels:
        outlines = [self.outline(), self.outline(0.5)] if self.label == "Ring" else [self.outline()]
        return _filled(outlines)


@dataclass(frozen=True)
class Span:
    label: str
    start: int
    end: int


def waves(rng: np.random.Generator, height: float) -> Points:
    """Smooth noise around a closed outline."""
    return rng.normal(0, height, 3) @ np.cos(np.outer((2, 3, 5), ANGLES) + rng.uniform(0, 2 * np.pi, (3, 1)))


def shape_picture(rng: np.random.Generator, shape: str, doubt: float) -> bytes:
    """As `doubt` nears 1, circles and ovals look alike."""
    if shape in ("Circle", "Oval"):
        angles, stretch = np.linspace(0, 2 * np.pi, 90), 1 + 0.12 * doubt if shape == "Circle" else 1.6 - 0.48 * doubt
    else:
        angles, stretch = np.linspace(0, 2 * np.pi, 5 if shape == "Square" else 4) + rng.uniform(0, np.pi), 1
    outline = rng.uniform(70, 120) * np.column_stack([stretch * np.cos(angles), np.sin(angles)])
    return _picture(rng, [(_filled([outline + np.array([WIDTH, HEIGHT]) / 2]), _COLOURS["shape"])])


def cells(rng: np.random.Generator) -> list[Cell]:
    """Two to four cells, each in a square of a 3 x 2 grid so that none touch."""
    return [
        Cell(
            label=str(rng.choice(CELLS)),
            centre=np.array([(square % 3 + 0.5) * WIDTH / 3, (square // 3 + 0.5) * HEIGHT / 2]) + rng.uniform(-9, 9, 2),
            radii=rng.uniform(38, 54) + waves(rng, 3),
        )
        for square in rng.choice(6, rng.integers(2, 5), replace=False)
    ]


def cell_picture(rng: np.random.Generator, shown: list[Cell]) -> bytes:
    return _picture(rng, [(cell.mask(), _COLOURS[cell.label]) for cell in shown])


def sentence(rng: np.random.Generator) -> tuple[str, list[Span]]:
    text, spans = "", []
    for part in _SENTENCES[rng.integers(len(_SENTENCES))]:
        words = str(rng.choice(ENTITIES[part])) if part in ENTITIES else part
        if part in ENTITIES:
            spans.append(Span(part, len(text) + (4 if words.startswith("the ") else 0), len(text) + len(words)))
        text += words + " "
    return text.rstrip(), spans


def _filled(outlines: list[Points]) -> Pixels:
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillPoly(mask, [outline.round().astype(np.int32) for outline in outlines], (255,))
    return mask


def _picture(rng: np.random.Generator, layers: list[tuple[Pixels, tuple[int, int, int]]]) -> bytes:
    """A soft and grainy JPEG, as from a microscope."""
    canvas = np.full((HEIGHT, WIDTH, 3), 232, np.uint8)
    for mask, colour in layers:
        canvas[mask > 0] = colour
    grainy = cv2.GaussianBlur(canvas, (0, 0), 2.5) + rng.integers(-8, 9, (HEIGHT, WIDTH, 1))
    return cv2.imencode(".jpg", grainy.astype(np.uint8))[1].tobytes()
