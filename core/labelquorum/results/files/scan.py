"""Cuts a stream of JSON into its top-level objects without parsing them, so that memory holds one block at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from labelquorum.errors import InputError
from labelquorum.limits import MAX_JSON_DEPTH, MAX_TASK_BYTES

BOM = b"\xef\xbb\xbf"
NOT_UTF8 = 'it is not UTF-8 text. Unpack it if it is an archive; otherwise save it as UTF-8 (in Excel, "CSV UTF-8")'

# Small enough for the scan's arrays to stay in the processor's cache.
_BLOCK = 1 << 18
_SPACE = b" \t\r\n"

_Words = NDArray[np.uint64]
"""A flag for each byte, 64 to a word, with the first in the lowest bit."""


def objects(file: BinaryIO, name: str) -> Iterator[tuple[int, memoryview]]:
    """Each object's offset and bytes, from a list of objects, one bare object or JSON Lines."""
    block = file.read(_BLOCK)
    while not (start := block.removeprefix(BOM).lstrip(_SPACE)) and (more := file.read(len(block))):
        block += more
    in_list = start.startswith(b"[")
    offset = len(block) - len(start) + in_list
    block, separator = start[in_list:], b""
    while True:
        view, done = memoryview(block), 0
        spans = _spans(block, name)
        if spans and not block.isascii():
            _check_text(view[: spans[-1][1]], name)
        for first, last in spans:
            if block[done:first].strip(_SPACE) != separator or block[first] != ord("{"):
                raise _unexpected(name, offset + done)
            if last - first > MAX_TASK_BYTES:
                raise _too_large(name)
            yield offset + first, view[first:last]
            done, separator = last, b"," * in_list
        block, offset = block[done:], offset + done
        if len(block) > MAX_TASK_BYTES:
            raise _too_large(name)
        # Doubling keeps the work linear when one task spans many blocks.
        if not (more := file.read(min(max(_BLOCK, len(block)), MAX_TASK_BYTES + _BLOCK - len(block)))):
            break
        block += more
    rest = block.strip(_SPACE)
    if rest == b"]" * in_list:
        return
    if rest.removeprefix(separator).lstrip(_SPACE)[:1] in (b"", b"{"):
        raise InputError(
            f"Cannot read {name}: the JSON is cut short, or has a stray quote or bracket after byte {offset:,}. "
            "Export it again."
        )
    raise _unexpected(name, offset)


def _spans(block: bytes, name: str) -> list[tuple[int, int]]:
    """Where the complete outermost brackets start and end. The block starts outside any string."""
    if b"\\" in block:
        block = block.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(block, np.uint8)
    folded = codes | 0x20  # turns [ and ] into { and }
    marked = _bits(folded == ord("{")) | _bits(folded == ord("}"))
    outside = marked & ~_running_parity(_bits(codes == ord('"')))
    brackets = np.flatnonzero(np.unpackbits(outside.view(np.uint8), bitorder="little").view(np.bool_))
    step = ord("|") - folded[brackets].view(np.int8)  # "|" lies between "{" and "}"
    depth = np.cumsum(step, dtype=np.int32)
    if len(depth) and depth.max() > MAX_JSON_DEPTH:
        raise InputError(f"Cannot read {name}: its JSON nests deeper than the limit of {MAX_JSON_DEPTH}.")
    starts, ends = brackets[(step > 0) & (depth == 1)], brackets[(step < 0) & (depth == 0)] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=False))


def _bits(flags: NDArray[np.bool_]) -> _Words:
    return np.frombuffer(np.packbits(flags, bitorder="little").tobytes() + bytes(7), "<u8", -(-len(flags) // 64))


def _running_parity(bits: _Words) -> _Words:
    """Set where an odd number of bits have been set so far: of quotes, that is within a string."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(shift))
    odd_before = np.bitwise_xor.accumulate(bits[:-1] >> 63)
    bits[1:] ^= -odd_before
    return bits


def _check_text(content: memoryview, name: str) -> None:
    """msgspec does not check what it leaves undecoded, such as a task's data."""
    try:
        str(content, "utf-8")
    except UnicodeError:
        raise InputError(f"Cannot read {name}: {NOT_UTF8}.") from None


def _unexpected(name: str, offset: int) -> InputError:
    return InputError(
        f"Cannot read {name}: after byte {offset:,} it is not a JSON list of tasks, or has a stray comma. "
        "Give a JSON, JSON-MIN or CSV export from Label Studio."
    )


def _too_large(name: str) -> InputError:
    return InputError(f"Cannot read {name}: one task is over the limit of {MAX_TASK_BYTES:,} bytes.")
