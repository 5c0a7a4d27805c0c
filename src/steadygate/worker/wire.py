"""Messages between the gate and the worker: JSON and plain arrays, never pickles."""

from __future__ import annotations

import json
from typing import IO, Any

_ARRAY = "__array__"


def send(stream: IO[bytes], message: Any) -> None:
    arrays: list[Any] = []

    def set_aside(array: Any) -> dict[str, Any]:
        if array.dtype.hasobject:
            raise TypeError("arrays of Python objects cannot be sent")
        arrays.append(array)
        return {_ARRAY: array.dtype.str, "shape": array.shape}

    stream.write(json.dumps(message, default=set_aside).encode() + b"\n")
    for array in arrays:
        stream.write(array.tobytes())
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Return the next message. Raise EOFError if the other side has gone."""

    def restore(entry: dict[str, Any]) -> Any:
        if _ARRAY not in entry:
            return entry
        import numpy as np

        size = np.dtype(entry[_ARRAY]).itemsize * int(np.prod(entry["shape"]))
        content = bytearray(stream.read(size))
        if len(content) < size:
            raise EOFError
        return np.frombuffer(content, entry[_ARRAY]).reshape(entry["shape"])

    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return json.loads(line, object_hook=restore)
