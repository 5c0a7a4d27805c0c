"""Opens a table in any supported format."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa

from steadygate.core.report import Origin
from steadygate.system.errors import GateError
from steadygate.system.files import hash_path, require_file, table_format, to_utf8
from steadygate.tables.delimited import read_delimited
from steadygate.tables.table import ArrowTable, FrameTable, Table


def read_table(source: Any, purpose: str, expected: Sequence[str]) -> tuple[Table, Origin]:
    """Open a path or a DataFrame. `expected` names columns that tell a header from a title."""
    if not isinstance(source, str):
        return _wrap_frame(source, purpose, expected)
    path = require_file(source, purpose)
    other = "lines" if ".json" in path.suffixes else "delimited"
    kind = "parquet" if path.is_dir() else table_format(path) or other
    try:
        with ThreadPoolExecutor(1) as aside:
            digest = aside.submit(hash_path, path)
            return _READERS[kind](source, path, expected), Origin(source, digest.result())
    except (GateError, MemoryError):
        raise
    except Exception as error:
        raise GateError(
            f"{purpose}: {source} cannot be read as {_TITLES[kind]}, which its name says it is.",
            detail=str(error),
        ) from error


def _wrap_frame(frame: Any, purpose: str, expected: Sequence[str]) -> tuple[Table, Origin]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise GateError(
            f"{purpose} must be a path or a pandas DataFrame, not {type(frame).__name__}."
        )
    name = f"the {purpose.removeprefix('--')} DataFrame"
    if levels := [level for level in frame.index.names if level in expected and level not in frame]:
        frame = frame.reset_index(levels)
    table = FrameTable(name, frame)
    try:
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    except TypeError:
        return table, Origin(name)  # Some cell, such as a list, has no hash.
    return table, Origin(name, hashlib.sha256(rows.tobytes()).hexdigest())


def _read_bytes(path: Path) -> bytes:
    with pa.input_stream(path, compression="detect") as stream:
        return bytes(stream.read())


def _read_text(name: str, path: Path, expected: Sequence[str]) -> Table:
    return read_delimited(name, _read_bytes(path), expected)


def _read_parquet(name: str, path: Path, _: Sequence[str]) -> Table:
    import pyarrow.parquet as pq

    if not path.is_dir():
        return ArrowTable(name, pq.ParquetFile(path).read())  # Unlike `read_table`, without pandas.
    import pyarrow.dataset as ds

    # By default, the columns in folder names would come back as categoricals.
    return ArrowTable(name, pq.read_table(path, partitioning=ds.partitioning(flavor="hive")))


def _read_lines(name: str, path: Path, _: Sequence[str]) -> Table:
    import pandas as pd

    text = to_utf8(name, _read_bytes(path)).strip()
    lines = [line for line in text.splitlines() if line.strip()]
    records = json.loads(text if text.startswith(b"[") else b"[" + b",\n".join(lines) + b"]")
    return FrameTable(name, pd.DataFrame(records), from_json=True)


def _read_workbook(name: str, path: Path, expected: Sequence[str]) -> Table:
    from steadygate.tables.workbooks import read_workbook

    return read_workbook(name, path, expected)


_READERS: dict[str, Callable[[str, Path, Sequence[str]], Table]] = {
    "delimited": _read_text,
    "parquet": _read_parquet,
    "lines": _read_lines,
    "workbook": _read_workbook,
}
_TITLES = {
    "delimited": "delimited text",
    "parquet": "Parquet",
    "lines": "JSON Lines",
    "workbook": "a spreadsheet",
}
