"""A table as people save it gives the clean table's measures, or a message that names the cause."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit import check, check_model, customers, fit_pipeline, refusal, scores, values


def text(transform=str, encoding="utf-8", name="t.csv", **layout):
    def save(frame):
        Path(name).write_bytes(
            transform(frame.to_csv(**({"index": False} | layout))).encode(encoding)
        )
        return name

    return save


def written(name, write):
    def save(frame):
        write(frame, name)
        return name

    return save


def save_parts(frame, name):
    Path(name).mkdir(exist_ok=True)
    Path(name, "_SUCCESS").touch()
    frame[:90].to_parquet(f"{name}/part-0.parquet")
    frame[90:].to_parquet(f"{name}/part-1.parquet")


def save_workbook(frame, name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Cover", index=False)
        frame.to_excel(book, sheet_name="Rows", index=False, startrow=2)


FORMS = {
    "clean": text(),
    "index": text(index=True),
    "semicolons": text(sep=";"),
    "decimal commas": text(sep=";", decimal=","),
    "tabs and decimal commas": text(sep="\t", decimal=",", name="t.tsv"),
    "pipes": text(sep="|", name="t.txt"),
    "quoted": text(quoting=1),
    "bom": text(encoding="utf-8-sig"),
    "utf-16": text(encoding="utf-16", sep="\t", lineterminator="\r\n"),
    "windows": text(encoding="cp1252", lineterminator="\r\n"),
    "old mac": text(lineterminator="\r"),
    "blank rows": text(lambda rows: "\n" + rows.replace("\n", "\n\n,,,\n  \n", 3) + ",,,\n\n"),
    "title": text(lambda rows: "Validation, March\n,,,\n" + rows),
    "separator hint": text(lambda rows: "sep=;\n" + rows, sep=";"),
    "padded header": text(
        lambda rows: (
            rows.partition("\n")[0].upper().replace(",", " , ") + "\n" + rows.partition("\n")[2]
        )
    ),
    "gzip": written("t.csv.gz", lambda frame, name: frame.to_csv(name, index=False)),
    "parquet": written("t.parquet", pd.DataFrame.to_parquet),
    "parts": written("parts", save_parts),
    "json lines": written(
        "t.jsonl", lambda frame, name: frame.to_json(name, orient="records", lines=True)
    ),
    "xlsx": written("t.xlsx", save_workbook),
}


@pytest.mark.parametrize("form", FORMS)
@given(seed=st.integers(0, 1000))
@settings(max_examples=2)
def test_stored_predictions_in_any_form(form, seed):
    frame = scores(200, seed)
    report, clean = (check(data, slice="region") for data in (FORMS[form](frame), frame))
    assert values(report) == values(clean)
    assert [part.name.partition("=")[2] for part in report.slices] == ["Zürich", "north", "south"]


@pytest.mark.parametrize("form", FORMS)
def test_features_in_any_form(form):
    model, frame = fit_pipeline(), customers(200)
    assert values(check_model(model, FORMS[form](frame))) == pytest.approx(
        values(check_model(model, frame))
    )


def test_features_are_typed_as_pandas_types_them():
    Path("t.csv").write_text("a,b,c,d,e,f,churn\n1,Yes,TRUE,007,, x,1\n2,No,FALSE,8,1.5,NA,0\n")
    seen = []
    check_model(lambda frame: seen.append(frame) or [0.9, 0.1], "t.csv")
    pd.testing.assert_frame_equal(seen[0], pd.read_csv("t.csv").drop(columns="churn"))


def test_cells_may_hold_delimiters_and_line_breaks():
    frame = scores(100).assign(**{"note, free": 'a;b,"c"\nd'})
    for separator in ",;":
        assert values(check(text(sep=separator)(frame))) == values(check(frame))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"\n\n", "is empty"),
        ("t.csv", b"y,old,new\n", "has no rows"),
        ("t.csv", b"y,old,new", "has no rows"),
        ("t.csv", b"1,0.2,0.3\n0,0.1,0.2\n", "no column 'y'"),
        ("t.csv", b"y,old,new\n1,0.2,0.3\n0,0.1\n", "row 2 has 2 cells"),
        ("t.csv", b"y,old,new,new\n1,0.2,0.3,0.3\n", "2 columns that 'new' could mean"),
        ("t.csv", b"Y, y,old,new\n1,1,0.2,0.3\n", "2 columns that 'y' could mean"),
        ("t.csv", b"y\told\tnew\n1,250\t2\t3\n4\t5\t6\n", "decimals or thousands"),
        ("t.csv", b"y;old;new\n1.250;2,5;3\n4;5;6\n", "decimals or thousands"),
        ("t.csv", b"y,old,new\n1,0.2,\n0,0.1,inf\n", "in 2 rows (row 1, 2)"),
        ("t.csv", b"y,old,new\n1,0.2,0.3\n1,0.1,0.2\n", "only one class"),
        ("t.csv", b"y,old,new\n,0.2,0.3\nNA,0.1,0.2\n", "holds no labels"),
        ("t.csv", b"PK\x03\x04\0\0\0\x81\x8d", "is not text"),
        ("t.csv", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("t.csv.gz", gzip.compress(b"y,old,new\n" * 999)[:-20], "cannot be read"),
        ("t.parquet", b"PAR1 and no more", "cannot be read as Parquet"),
        ("t.xlsx", b"y,old,new\n", "cannot be read as a spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_tables(name, content, expected):
    Path(name).write_bytes(content)
    message = refusal(check, name)
    assert expected in message
    assert name in message


def test_a_stray_cell_among_scores_is_named():
    frame = scores().astype({"new": object})
    frame.loc[6, "new"] = "55%"
    message = refusal(check, frame)
    assert "cannot be read as a number in 1 row (row 7)" in message
    assert "'55%'" in message


def test_a_missing_file_suggests_its_neighbour():
    Path("val.csv").touch()
    assert "Did you mean 'val.csv'?" in refusal(check, "vall.csv")
