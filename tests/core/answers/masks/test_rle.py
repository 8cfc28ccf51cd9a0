"""The brush codec against the SDK's, and against damaged input. LABELQUORUM_FUZZ_TRIALS makes the fuzzing longer."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from label_studio_sdk.converter.brush import decode_rle, encode_rle

from labelquorum.answers.masks import rle
from labelquorum.answers.masks.runs import from_pixels
from labelquorum.errors import MalformedResultError
from tests.support.masks import block, noise

EDITOR_RESULTS = sorted((Path(__file__).parents[5] / "shared" / "editor-results").glob("brush*.json"))


def decoded(numbers, size, **layout):
    text = json.dumps(numbers, **layout).encode()
    return rle.decode(text, 1, len(text) - 1, size)


def by_the_sdk(numbers, size):
    return from_pixels(decode_rle(numbers).reshape(size[1], size[0], 4)[:, :, 3] >= 128)


def test_we_read_what_the_sdk_writes_and_go_by_alpha_alone():
    rng = np.random.default_rng(0)
    for _ in range(40):
        image = np.dstack([mask * rng.choice([127, 128, 255], mask.shape) for mask in noise(rng, 4)]).astype(np.uint8)
        found = decoded(encode_rle(image.ravel()), image.shape[1::-1], indent=rng.choice([None, 2]))
        assert np.array_equal(found, from_pixels(image[:, :, 3] >= 128))


def test_the_sdk_reads_what_we_write_as_0_or_255_in_all_channels():
    rng = np.random.default_rng(1)
    large = [block(0, 0, 0, 0, (300, 400)), block(0, 0, 400, 300, (300, 400)), block(0, 99, 400, 200, (300, 400))]
    for mask in [*large, *(noise(rng)[0] for _ in range(40))]:
        numbers = json.loads(rle.encode(from_pixels(mask), mask.shape[::-1]))
        assert np.array_equal(decode_rle(numbers), np.repeat(mask.ravel() * 255, 4))


def test_blocks_of_several_literal_values():
    bits = f"{8:032b}{7:05b}{0x237F:016b}" + "000111" + "".join(f"{v:08b}" for v in (9, 9, 9, 0, 0, 0, 0, 200))
    assert decoded(np.packbits(list(map(int, bits))).tolist(), (2, 1)).tolist() == [1, 2]


@pytest.mark.parametrize("path", EDITOR_RESULTS, ids=lambda path: path.stem)
def test_masks_drawn_in_the_editor(path):
    for region in json.loads(path.read_bytes())["annotation"]["result"]:
        numbers, size = region["value"]["rle"], (region["original_width"], region["original_height"])
        assert np.array_equal(decoded(numbers, size), by_the_sdk(numbers, size))


def test_limits_are_refused_by_name(monkeypatch):
    stripes = np.tile([True, False], (10, 10))
    numbers = json.loads(rle.encode(from_pixels(stripes), (20, 10)))
    monkeypatch.setattr(rle, "MAX_MASK_RUNS", 99)
    with pytest.raises(MalformedResultError, match="runs"):
        decoded(numbers, (20, 10))
    monkeypatch.setattr(rle, "MAX_RLE_BYTES", len(numbers) - 1)
    with pytest.raises(MalformedResultError, match="over the limit"):
        decoded(numbers, (20, 10))


def test_damaged_bytes_are_refused_or_read_as_the_sdk_reads_them():
    rng, read = np.random.default_rng(2), 0
    trials = int(os.environ.get("LABELQUORUM_FUZZ_TRIALS", 1500))
    for _ in range(trials):
        (mask,) = noise(rng)
        size = mask.shape[::-1]
        numbers = json.loads(rle.encode(from_pixels(mask), size))
        for place in rng.integers(len(numbers), size=rng.integers(1, 4)):
            numbers[place] ^= 1 << int(rng.integers(8))
        if rng.random() < 0.3:
            numbers = numbers[: rng.integers(len(numbers))] + rng.integers(256, size=rng.integers(40)).tolist()
        try:
            found = decoded(numbers, size, separators=(",", ":"))
        except MalformedResultError:
            continue
        read += 1
        assert np.array_equal(found, by_the_sdk(numbers, size))
    assert trials / 20 < read < trials


def test_damaged_text_is_refused():
    rng = np.random.default_rng(3)
    for _ in range(int(os.environ.get("LABELQUORUM_FUZZ_TRIALS", 1500))):
        text = bytes(rng.choice(list(b'0123456789,,,,,,,,  -.e["\xff'), rng.integers(30)).tolist())
        with pytest.raises(MalformedResultError):
            rle.decode(text, 0, len(text), (999, 777))


@pytest.mark.parametrize("separator", [",", ", ", " ,\r\n\t"])
def test_numbers_are_read_wherever_they_fall_in_a_long_text(separator):
    mask = np.random.default_rng(4).random((60, 70)) < 0.5
    text = rle.encode(from_pixels(mask), (70, 60))[1:-1].replace(b",", separator.encode())
    for padding in range(8):
        whole = b"99" + b" " * padding + text + b"99"
        assert np.array_equal(rle.decode(whole, 2, len(whole) - 2, (70, 60)), from_pixels(mask))


@pytest.mark.parametrize("number", ["256", "999", "1000", "1001", "20000000000000000000001", "-1", "1.0", "1e1", '"1"'])
def test_a_number_that_is_no_byte_is_refused_wherever_it_falls(number):
    for padding in (0, *range(rle._CHUNK - 8, rle._CHUNK + 2)):
        for rest in ("", ",0"):
            text = (" " * padding + number + rest).encode()
            with pytest.raises(MalformedResultError, match="other than bytes"):
                rle.decode(text, 0, len(text), (9, 9))
