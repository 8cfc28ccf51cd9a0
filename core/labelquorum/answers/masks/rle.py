"""Label Studio's brush format, from JSON digits straight to runs and back.

The bytes hold a stream of bits. Its header is the number of values (32 bits), the bits in a value less one (5), and
four widths less one (4 each). Each block then has a flag, the choice of a width (2), its length less one in that
width, and either one value to repeat (flag 1) or every value (flag 0). Four values make a pixel; the last is alpha.
"""

import numpy as np
from numpy.typing import NDArray

from labelquorum.answers.masks.runs import COLUMN, ROW, ROW_BITS, Pixels, Runs, Size, inlined, unsigned
from labelquorum.answers.objects.compiled import kernel
from labelquorum.errors import MalformedResultError
from labelquorum.limits import MAX_MASK_RUNS, MAX_RLE_BYTES
from labelquorum.stats.arrays import Ints

# Edges are anti-aliased; half opacity keeps a thin stroke's area within 1%.
OPAQUE = 128

_HEADER_BITS = 53
# The widths that the editor and the SDK use: 3, 4, 8 and 16 bits.
_WIDTHS = 0x237F
_LONGEST_BLOCK = 1 << 16
# Characters that are read at a time: few enough to stay in the processor's nearest cache.
_CHUNK = 2048
_NO_DIGIT = 10
# A chunk's numbers are written, and eight bytes are read, before the end of the data is checked.
_SLACK = _CHUNK // 2 + 8

# Each byte as JSON with its comma, in four characters, and how many of them count.
_SPELLING = np.array([list(f"{byte},".ljust(4).encode()) for byte in range(256)], np.uint8)
_SPELLED = np.array([len(f"{byte},") for byte in range(256)], np.uint8)

_GOOD, _NOT_BYTES, _TOO_LONG, _WRONG_HEADER, _CUT_SHORT, _OVERRUN, _TOO_RAGGED = range(7)
_FAULTS = {
    _NOT_BYTES: "`rle` holds something other than bytes from 0 to 255, perhaps plain run lengths",
    _TOO_LONG: f"`rle` is over the limit of {MAX_RLE_BYTES:,} bytes",
    _WRONG_HEADER: "the header of `rle` disagrees with 4 x original_width x original_height; "
    "write masks with the SDK's mask2rle",
    _CUT_SHORT: "`rle` is cut short",
    _OVERRUN: "`rle` holds more pixels than the image",
    _TOO_RAGGED: f"the mask has over {MAX_MASK_RUNS:,} runs",
}


def decode(text: bytes, start: int, end: int, size: Size) -> Runs:
    """`text[start:end]` is what stands between the brackets of a valid JSON array."""
    fault, runs = _decode(text, start, min(end, len(text)), *size, MAX_RLE_BYTES, MAX_MASK_RUNS)
    if fault:
        raise MalformedResultError(_FAULTS[fault])
    return runs


def encode(runs: Runs, size: Size) -> bytes:
    """A JSON array, with 0 or 255 in all four channels."""
    return _as_json(_blocks(runs, *size)).tobytes()


@kernel
def _decode(text: bytes, start: int, end: int, width: int, height: int, longest: int, most: int) -> tuple[int, Runs]:
    data = np.zeros(min(max(end - start, 0) // 2 + 1, longest) + _SLACK, np.uint8)
    count = _read_numbers(text, start, end, data)
    if count < 0:
        return -count, np.empty(0, np.int64)
    changes = np.empty(min(count, 2 * most) + 1, np.int64)
    found = _read_blocks(data, count, 4 * width * height, changes)
    if found < 0:
        return -found, np.empty(0, np.int64)
    return _GOOD, _cut_into_rows(changes[:found], width, height)


@kernel
def _read_numbers(text: bytes, start: int, end: int, data: Pixels) -> int:
    """Fill `data`, and return the count or minus the fault. The text is valid JSON, so commas need no counting.

    Numbers have one, two or three digits at random. So no loop branches on them, and all but the last are vectorised.
    """
    digits, ending = np.empty(_CHUNK + 8, np.uint8), np.empty(_CHUNK, np.uint16)
    pairs, numbers, ends = ending.view(np.uint32), np.empty(_CHUNK // 2, np.uint8), np.empty(_CHUNK // 2, np.uint8)
    count, room, foreign = 0, len(data) - _SLACK, False
    for first in range(start, end, _CHUNK):
        # A character is read with the three before it and the one after it.
        low, high = max(first - 3, start), min(first + _CHUNK + 1, end)
        for i in range(3):
            digits[i] = digits[high - first + 3 + i] = _NO_DIGIT
        foreign |= _as_digits(text, low, high - low, digits, low - first + 3)
        size = (min(end - first, _CHUNK) + 1) // 2
        foreign |= _mark_endings(digits, ending, 2 * size)
        # At most one of two neighbouring characters ends a number.
        for i in range(size):
            either = pairs[i] | pairs[i] >> 16
            numbers[i], ends[i] = either, either >> 8 & 1
        for i in range(size):
            data[unsigned(count)] = numbers[i]
            count += ends[i]
        if count > room:
            return -_TOO_LONG
    return -_NOT_BYTES if foreign else count


@inlined
def _as_digits(text: bytes, start: int, count: int, digits: Pixels, to: int) -> bool:
    """Copy characters less "0", so that all but digits exceed 9. Return whether any has no place in a list of bytes."""
    foreign = False
    for i in range(count):
        c = text[unsigned(start) + unsigned(i)]
        digits[unsigned(to) + unsigned(i)] = c - 48
        foreign |= ((c < 48) | (c > 57)) & (c != 44) & (c != 32) & (c != 9) & (c != 10) & (c != 13)
    return foreign


@inlined
def _mark_endings(digits: Pixels, ending: NDArray[np.uint16], count: int) -> bool:
    """Set `ending[i]` to 256 plus the number that ends at `digits[i + 3]`, or to 0. Return whether any is over 255."""
    large = False
    for i in range(count):
        thousands, hundreds, tens, ones, after = digits[i], digits[i + 1], digits[i + 2], digits[i + 3], digits[i + 4]
        lead = np.uint16(10 * tens + (100 * hundreds if hundreds < 10 else 0))
        number, last = np.uint16(ones + (lead if tens < 10 else 0)), (ones < 10) & (after > 9)
        ending[i] = number | 256 if last else 0
        large |= last & ((number > 255) | (max(thousands, hundreds, tens) < 10))
    return large


@inlined
def _bits(data: Pixels, at: int) -> int:
    """The 40 bits from bit `at` on."""
    word, first = 0, unsigned(at >> 3)
    for i in range(8):
        word = word << 8 | data[first + unsigned(i)]
    return word << (at & 7) >> 24 & ((1 << 40) - 1)


@kernel
def _read_blocks(data: Pixels, count: int, values: int, changes: Ints) -> int:
    """Note the pixels at which the mask turns on or off, and return how many, or minus the fault."""
    if 8 * count < _HEADER_BITS:
        return -_CUT_SHORT
    if _bits(data, 0) >> 8 != values or _bits(data, 32) >> 35 != 7:
        return -_WRONG_HEADER
    widths = 0
    for choice in range(4):
        widths |= (_bits(data, 37 + 4 * choice) >> 36) + 1 << 8 * choice
    at, done, found = _HEADER_BITS, 0, 0
    while done < values:
        head = _bits(data, at)
        width = widths >> (head >> 34 & 24) & 31
        length = (head >> (37 - width) & ((1 << width) - 1)) + 1
        value = head >> (29 - width) & 255
        step, literals = (length, 1) if head >> 39 else (1, length)
        at += 3 + width
        if at + 8 * literals > 8 * count:
            return -_CUT_SHORT
        for literal in range(literals):
            if literal:
                value = _bits(data, at) >> 32
            # The values from `done` on hold an alpha only if they reach into the next pixel.
            if (done + step) >> 2 > done >> 2 and (value >= OPAQUE) != (found & 1):
                if found + 1 == len(changes):
                    return -_TOO_RAGGED
                changes[unsigned(found)] = done >> 2
                found += 1
            at, done = at + 8, done + step
    changes[found] = values >> 2
    return found + (found & 1) if done == values else -_OVERRUN


@kernel
def _cut_into_rows(changes: Ints, width: int, height: int) -> Runs:
    runs = np.empty(len(changes) + 2 * height, np.int64)
    count = y = 0
    for i in range(0, len(changes), 2):
        start, end = changes[i], changes[i + 1]
        while start < end:
            while start >= (y + 1) * width:
                y += 1
            stop = min(end, (y + 1) * width)
            runs[count], runs[count + 1] = start + y * (ROW - width), stop + y * (ROW - width)
            count, start = count + 2, stop
    return runs[:count]


@kernel
def _blocks(runs: Runs, width: int, height: int) -> Pixels:
    values = 4 * width * height
    data = np.empty(4 * (len(runs) + values // _LONGEST_BLOCK + 4), np.uint8)
    word, held = values << 21 | 7 << 16 | _WIDTHS, _HEADER_BITS
    count = done = 0
    for i in range(len(runs) + 1):
        end = values if i == len(runs) else min(4 * ((runs[i] >> ROW_BITS) * width + (runs[i] & COLUMN)), values)
        while True:
            while held >= 8:
                held -= 8
                data[count] = word >> held & 255
                count += 1
            if done >= end:
                break
            length = min(end - done, _LONGEST_BLOCK)
            choice = int(length > 8) + int(length > 16) + int(length > 256)
            bits = (_WIDTHS >> (12 - 4 * choice) & 15) + 1
            word = (((word & 255) << 3 | 4 | choice) << bits | length - 1) << 8 | 255 * (i & 1)
            held, done = held + 11 + bits, done + length
    data[count] = word << (8 - held) & 255
    return data[: count + 1]


@kernel
def _as_json(data: Pixels) -> Pixels:
    text = np.empty(4 * len(data) + 1, np.uint8)
    text[0], size = ord("["), 1
    for byte in data:
        for i in range(4):
            text[unsigned(size) + unsigned(i)] = _SPELLING[byte, i]
        size += _SPELLED[byte]
    text[size - 1] = ord("]")
    return text[:size]
