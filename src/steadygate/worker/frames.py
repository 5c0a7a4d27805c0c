"""Serialises a DataFrame as plain arrays, so gate and worker can use different pandas versions."""

from __future__ import annotations

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def pack_frame(frame: pd.DataFrame) -> list[dict[str, Any]]:
    packed = []
    for name, column in frame.items():
        try:
            packed.append({"name": name, **_pack_column(column)})
        except TypeError as error:
            raise TypeError(f"column {name!r}: {error}") from error
    return packed


def unpack_frame(columns: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({column["name"]: _unpack_column(column) for column in columns}, copy=False)


def _pack_column(column: Any) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _pack_column(pd.Series(column.cat.categories))
        return {
            "codes": column.cat.codes.to_numpy(),
            "levels": levels,
            "ordered": column.cat.ordered,
        }
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return {"values": column.dt.tz_convert(None).to_numpy(), "zone": str(column.dt.tz)}
    if type(column.array).__name__ in {"BooleanArray", "IntegerArray", "FloatingArray"}:
        values = column.to_numpy(column.dtype.numpy_dtype, na_value=0)
        return {"values": values, "missing": column.isna().to_numpy(), "type": column.dtype.name}
    values = column.to_numpy()
    if not values.dtype.hasobject:
        return {"values": values}
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # Lists and records have no hash.
        codes, distinct = np.where(pd.isna(values), -1, np.arange(len(values))), values
    # Encoders tell None from NaN, so the missing cells are sent as they were.
    missing = np.flatnonzero(codes < 0)
    codes[missing] = np.where([cell is None for cell in values[missing]], -2, -1)
    return {"codes": codes, "objects": [pack_cell(value) for value in distinct]}


def _unpack_column(column: dict[str, Any]) -> Any:
    if "levels" in column:
        levels = _unpack_column(column["levels"])
        return pd.Categorical.from_codes(column["codes"], levels, ordered=column["ordered"])
    if "objects" in column:
        cells = pd.Series([*map(unpack_cell, column["objects"]), None, np.nan], dtype=object)
        return pd.Series(
            cells.to_numpy()[column["codes"]], dtype=object if -2 in column["codes"] else None
        )
    if "missing" in column:
        return pd.Series(column["values"], dtype=column["type"]).mask(column["missing"])
    series = pd.Series(column["values"])
    return (
        series.dt.tz_localize("UTC").dt.tz_convert(column["zone"]) if "zone" in column else series
    )


def pack_cell(value: Any) -> Any:
    """Return a cell as JSON data. A type that JSON lacks becomes `[kind, content]`."""
    if isinstance(value, np.generic):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else value.item()
    if value is None or isinstance(value, (str, int, float)):
        return value
    if value is pd.NaT or value is pd.NA:
        return np.nan
    for kind, (python_type, pack, _) in _CELLS.items():
        if isinstance(value, python_type):
            return [kind, pack(value)]
    raise TypeError(f"cells of the type {type(value).__name__} cannot be sent to a model")


def unpack_cell(cell: Any) -> Any:
    return _CELLS[cell[0]][2](cell[1]) if isinstance(cell, list) else cell


def _pack_all(values: Any) -> list[Any]:
    return [pack_cell(value) for value in values]


def _unpack_all(cells: list[Any]) -> list[Any]:
    return [unpack_cell(cell) for cell in cells]


def _unpack_array(parts: list[Any]) -> Any:
    return pd.Series(_unpack_all(parts[1]), dtype=parts[0]).to_numpy(copy=True)


# Kind: its type, and how to pack and unpack it. A subclass comes before its parent.
_CELLS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "list": (list, _pack_all, _unpack_all),
    "tuple": (tuple, _pack_all, lambda cells: tuple(_unpack_all(cells))),
    "array": (np.ndarray, lambda array: [array.dtype.str, _pack_all(array)], _unpack_array),
    "dict": (dict, lambda pairs: _pack_all(pairs.items()), lambda pairs: dict(_unpack_all(pairs))),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "timestamp": (datetime.datetime, str, pd.Timestamp),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, str, pd.Timedelta),
    "period": (pd.Period, lambda one: [str(one), one.freqstr], lambda parts: pd.Period(*parts)),
    "interval": (
        pd.Interval,
        lambda one: _pack_all([one.left, one.right, one.closed]),
        lambda parts: pd.Interval(*_unpack_all(parts)),
    ),
}
