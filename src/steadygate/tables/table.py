"""A table whose columns are found by name, whatever it was read from."""

from __future__ import annotations

import copy
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import pyarrow as pa

from steadygate.stats.arrays import Ints
from steadygate.system.errors import GateError, quote_some, suggest
from steadygate.tables.columns import Column, simplify, to_arrow

if TYPE_CHECKING:
    import pandas as pd

_INDEX_NAMES = ("Unnamed: ", "__index_level_")
# From strict to loose. LightGBM and ONNX store names with their punctuation replaced.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: normalize("NFC", name).strip().casefold(),
    lambda name: re.sub(r"\W", "_", name.strip().casefold()),
)


class Table(ABC):
    """Named columns of equal length. `notes` say what was left out in reading them.

    `is_text` means untyped cells; `stored_as_text` lists a spreadsheet's text-typed columns.
    `keeps_none` means that None and NaN stay distinct, which is true only of a DataFrame.
    """

    is_text = False
    keeps_dates = True
    keeps_none = False
    stored_as_text: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()

    def __init__(self, name: str, columns: Sequence[str], rows: int) -> None:
        self.name = name
        self.columns = [column or f"Unnamed: {place}" for place, column in enumerate(columns)]
        self.rows = rows
        self._read: dict[int, Column] = {}
        if not rows:
            raise GateError(f"{name} has no rows. Check the step that writes it.")

    @cached_property
    def named(self) -> dict[int, str]:
        """Column names by position, except those that pandas wrote for its row index."""
        pairs = enumerate(self.columns)
        return {place: name for place, name in pairs if not name.startswith(_INDEX_NAMES)}

    @abstractmethod
    def cells(self, place: int) -> Any:
        """Return one column as an Arrow chunked array."""

    @abstractmethod
    def frame(self, places: Sequence[int]) -> pd.DataFrame:
        """Return columns typed as pandas would have typed them for training."""

    @abstractmethod
    def take(self, rows: Ints) -> Table:
        """Return a table of these rows."""

    def as_written(self, place: int) -> pd.Series | None:
        """Return a column's untyped text, if the file has such."""
        return None

    def is_padded(self, place: int) -> bool:
        """Whether a space stood before each of the column's cells, as after a comma."""
        return False

    def refuse_error_cells(self, place: int) -> None:  # noqa: B027 - only text can hold them.
        """Refuse a column that holds what a spreadsheet shows for a failed formula."""

    def row_labels(self) -> Column | None:
        """Return the index that pandas gave the rows, if it was kept."""
        places = [place for place in range(len(self.columns)) if place not in self.named]
        return self.column_at(places[0]) if places else None

    def find(self, name: str) -> int | None:
        """Return the place of the one column that this name can mean."""
        for spell, index in zip(_SPELLINGS, self._indexes, strict=True):
            if places := index.get(spell(name)):
                if len(places) > 1:
                    raise GateError(
                        f"{self.name} has {len(places)} columns that {name!r} could mean: "
                        f"{quote_some(self.columns[place] for place in places)}. Rename them."
                    )
                return places[0]
        return None

    def require(self, name: str, purpose: str) -> int:
        place = self.find(name)
        if place is None:
            raise GateError(
                f"{self.name} has no column {name!r} for {purpose}.{suggest(name, self.columns)} "
                "Check the name, and that the file has a header row.",
                detail=f"Its columns: {quote_some(self.columns, 20)}",
            )
        return place

    def column(self, name: str, purpose: str) -> Column:
        place = self.require(name, purpose)
        self.refuse_error_cells(place)
        return self.column_at(place)

    def column_at(self, place: int) -> Column:
        if place not in self._read:
            where = f"{self.name}, column {self.columns[place]!r}"
            self._read[place] = Column(simplify(self.cells(place)), where)
        return self._read[place]

    @cached_property
    def _indexes(self) -> list[dict[str, list[int]]]:
        indexes: list[dict[str, list[int]]] = [defaultdict(list) for _ in _SPELLINGS]
        for spell, index in zip(_SPELLINGS, indexes, strict=True):
            for place, column in enumerate(self.columns):
                index[spell(column)].append(place)
        return indexes


class ArrowTable(Table):
    """A table whose file states its own types."""

    def __init__(self, name: str, table: Any) -> None:
        super().__init__(name, table.column_names, table.num_rows)
        self.table = table

    def cells(self, place: int) -> Any:
        return self.table.column(place)

    def take(self, rows: Ints) -> Table:
        taken = copy.copy(self)
        taken.table, taken.rows, taken._read = self.table.take(to_arrow(rows)), len(rows), {}
        return taken

    def frame(self, places: Sequence[int]) -> pd.DataFrame:
        chosen = self.table.select(places)
        # The file's pandas metadata restores nullable types, but would also make columns an index.
        indexed = (chosen.schema.pandas_metadata or {}).get("index_columns", [])
        frame: pd.DataFrame = chosen.to_pandas(
            ignore_metadata=any(name in chosen.column_names for name in indexed)
        )
        return frame.reset_index(drop=True)


class FrameTable(Table):
    """A DataFrame. Only the columns in use are converted."""

    def __init__(self, name: str, frame: pd.DataFrame, *, from_json: bool = False) -> None:
        super().__init__(name, [str(column) for column in frame.columns], len(frame))
        self._frame = frame
        self.keeps_dates = self.keeps_none = not from_json

    def take(self, rows: Ints) -> Table:
        return FrameTable(self.name, self._frame.iloc[rows], from_json=not self.keeps_dates)

    def cells(self, place: int) -> Any:
        series = self._frame.iloc[:, place]
        try:
            cells = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            cells = None  # Mixed Python types, such as 1 beside "1".
        if cells is None or isinstance(
            getattr(cells.type, "value_type", cells.type), pa.BaseExtensionType
        ):
            cells = pa.array(series.astype("string"), from_pandas=True)
        return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])

    def frame(self, places: Sequence[int]) -> pd.DataFrame:
        return self._frame.iloc[:, list(places)].reset_index(drop=True)

    def row_labels(self) -> Column | None:
        return FrameTable(self.name, self._frame.index.to_frame()).column_at(0)
