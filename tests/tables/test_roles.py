import uuid

import numpy as np
import pandas as pd
import pytest

from kit import check, refusal, scores, values


def slices(column, **options):
    frame = scores(len(column)).assign(s=column)
    return {part.name: part.rows for part in check(frame, slice="s", **options).slices}


def test_quantities_are_binned_and_codes_are_not():
    assert slices(np.arange(1000.0) / 10) == {
        "s=[-inf, 20)": 200,
        "s=[20, 40)": 200,
        "s=[40, 60)": 200,
        "s=[60, 80)": 200,
        "s=[80, inf)": 200,
    }
    assert len(slices(np.arange(4000) % 100)) == 100
    mostly_zero = np.r_[np.zeros(900), np.arange(1.0, 61), [np.nan] * 40]
    assert slices(mostly_zero) == {"s=[-inf, 1)": 900, "s=[1, inf)": 60, "s=(missing)": 40}


def test_a_rare_value_names_a_slice_only_if_shown():
    column = ["common"] * 200 + ["Ada"] * 29 + ["Bo"]
    assert slices(column) == {"s=(rare values)": 30, "s=common": 200}
    assert slices(column, show="s") == {"s=Ada": 29, "s=Bo": 1, "s=common": 200}


@pytest.mark.parametrize("rows", [300, 5000])
def test_an_id_is_refused_as_a_slice(rows):
    assert "not by an id" in refusal(slices, [f"user-{row}" for row in range(rows)])


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%Y-%m-%dT%H:%M:%S+02:00", None]
)
def test_times_in_any_clear_form(layout):
    days = pd.Series(pd.date_range("2024-01-01", periods=500))
    frame = scores(500).assign(t=days.dt.strftime(layout) if layout else days, step=np.arange(500))
    assert check(frame, time="t").measures == check(frame, time="step").measures


@pytest.mark.parametrize(
    ("option", "cells", "expected"),
    [
        ("time", ["01/02/2024", "02/01/2024"], "day-first or month-first"),
        ("time", ["soon", "later"], "cannot all be read"),
        ("time", [1, np.nan], "is missing"),
        ("group", ["a", ""], "is empty"),
        ("group", ["a", "a"], "one value in every row"),
        ("weight", [1, -1], "is negative"),
        ("weight", [0, 0], "every weight is 0"),
        ("weight", ["1", "heavy"], "cannot be read as a number"),
    ],
)
def test_unusable_role_columns(option, cells, expected):
    assert expected in refusal(check, scores(100).assign(c=cells * 50), **{option: "c"})


def test_rows_of_weight_zero_count_for_nothing():
    frame = scores().assign(w=[0, 1] * 500)
    assert values(check(frame, weight="w")) == values(check(frame[1::2])) | {
        "data.effective_rows": 500
    }


@pytest.mark.parametrize(
    "column",
    [
        pd.cut(np.arange(300), 3),
        pd.period_range("2024-01", periods=3, freq="M").repeat(100),
        [uuid.UUID(int=row % 3) for row in range(300)],
        [bytes([255 - row % 3]) for row in range(300)],
    ],
)
def test_any_plain_type_can_slice(column):
    assert list(slices(column).values()) == [100] * 3
