"""A DataFrame as plain arrays, so that each side may have its own version of pandas."""

from __future__ import annotations

import datetime
import decimal
from typing import Any

import numpy as np
import pandas as pd


def pack_frame(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{"name": name, **_pack_column(column)} for name, column in frame.items()]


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
    codes, distinct = pd.factorize(values)
    if len(distinct) and all(isinstance(value, decimal.Decimal) for value in distinct):
        return {"values": column.astype(float).to_numpy()}
    # Encoders tell None from NaN, so the missing cells are sent as they were.
    missing = np.flatnonzero(codes < 0)
    codes[missing] = np.where([cell is None for cell in values[missing]], -2, -1)
    return {"codes": codes, "objects": [_pack_cell(value) for value in distinct]}


def _unpack_column(column: dict[str, Any]) -> Any:
    if "levels" in column:
        levels = _unpack_column(column["levels"])
        return pd.Categorical.from_codes(column["codes"], levels, ordered=column["ordered"])
    if "objects" in column:
        cells = [*map(_unpack_cell, column["objects"]), None, np.nan]
        return pd.Series(
            np.array(cells, object)[column["codes"]],
            dtype=object if -2 in column["codes"] else None,
        )
    if "missing" in column:
        return pd.Series(column["values"], dtype=column["type"]).mask(column["missing"])
    series = pd.Series(column["values"])
    return (
        series.dt.tz_localize("UTC").dt.tz_convert(column["zone"]) if "zone" in column else series
    )


def _pack_cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    for kind in ("datetime", "date", "time"):
        if isinstance(value, getattr(datetime, kind)):
            return [kind, value.isoformat()]
    return value if isinstance(value, (str, int, float)) else str(value)


def _unpack_cell(cell: Any) -> Any:
    return getattr(datetime, cell[0]).fromisoformat(cell[1]) if isinstance(cell, list) else cell
