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
    values = column.to_numpy()
    if not values.dtype.hasobject:
        return {"values": values}
    codes, distinct = pd.factorize(values)
    if len(distinct) and all(isinstance(value, decimal.Decimal) for value in distinct):
        return {"values": column.astype(float).to_numpy()}
    return {"codes": codes, "objects": [_plain(value) for value in distinct]}


def _unpack_column(column: dict[str, Any]) -> Any:
    if "levels" in column:
        levels = _unpack_column(column["levels"])
        return pd.Categorical.from_codes(column["codes"], levels, ordered=column["ordered"])
    if "objects" in column:
        # A missing value has code -1, and becomes NaN as it does in `read_csv`.
        return pd.Series(np.array([*column["objects"], np.nan], object)[column["codes"]])
    series = pd.Series(column["values"])
    return (
        series.dt.tz_localize("UTC").dt.tz_convert(column["zone"]) if "zone" in column else series
    )


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    return value if isinstance(value, (str, int, float)) else str(value)
