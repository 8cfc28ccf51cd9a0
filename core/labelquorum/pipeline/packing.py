"""Summaries and models as MessagePack, for jobs and the cache. Unlike a pickle, it cannot run code."""

from typing import Any

import msgspec
import numpy as np
from msgspec.msgpack import Ext

_ARRAY = 1


def _pack_numpy(value: object) -> object:
    if isinstance(value, np.ndarray):
        return Ext(_ARRAY, msgspec.msgpack.encode((value.dtype.str, value.shape, value.tobytes())))
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"Cannot pack a {type(value).__name__}")


def _unpack_array(code: int, data: memoryview) -> object:
    dtype, shape, content = msgspec.msgpack.decode(data, type=tuple[str, tuple[int, ...], bytearray])
    return np.frombuffer(content, dtype).reshape(shape)


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_numpy)


def unpacker(shape: object) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(shape, ext_hook=_unpack_array, dec_hook=lambda _, array: array)
