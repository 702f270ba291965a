"""The columns of a study's one or two tables, matched by name and read together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.cells import Cells, blank_cells, join, read_cells
from reportgen.data.cohort import Flags
from reportgen.data.names import Names
from reportgen.data.numbers import table_notation
from reportgen.data.table import Table
from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.study.table import FeatureOptions

NO_OPTIONS = FeatureOptions.model_validate({})


class TableReader:
    """Reads each column of one table when it is first asked for."""

    def __init__(self, table: Table, study: Study) -> None:
        self.table = table
        self.names = Names(table)
        self._study = study
        self._columns = {column.name: column for column in table.columns}
        self._notation = table_notation(table, study.table.decimal)
        self._read: dict[str, Cells] = {}

    def options(self, name: str) -> FeatureOptions:
        return self._study.features.get(name, NO_OPTIONS)

    def original(self, name: str) -> pd.Series | None:
        return self._columns[self.names.find(name, "a predictor")].original

    def cells(self, name: str) -> Cells:
        if name not in self._read:
            if not (own_name := self.names.get(name)):
                return blank_cells(name, self.table.rows)
            cells = read_cells(replace(self._columns[own_name], name=name), self._notation)
            missing = self.options(name).missing
            self._read[name] = cells.without(cells.named_by(missing)) if missing else cells
        return self._read[name]


class Columns:
    def __init__(self, tables: Sequence[Table], study: Study) -> None:
        self.readers = [TableReader(table, study) for table in tables]
        self.names = self.readers[0].names.columns
        self.in_second = np.repeat([False, True][: len(tables)], [table.rows for table in tables])
        self._kept: Flags | None = None

    def by_table(self) -> list[tuple[Table, Flags]]:
        """Each table, and which of the rows are its own."""
        return [(reader.table, self.in_second == at) for at, reader in enumerate(self.readers)]

    def options(self, name: str) -> FeatureOptions:
        return self.readers[0].options(name)

    def keep_rows(self, kept: Flags) -> None:
        self._kept = None if kept.all() else kept
        self.in_second = self.in_second[kept]

    def kept(self, rows: np.ndarray) -> np.ndarray:
        return rows if self._kept is None else rows[self._kept]

    def require(self, name: str, role: str, remedy: str = "Add or rename the column.") -> None:
        for reader in self.readers[1:]:
            if not reader.names.get(name):
                raise InputError(
                    f"The validation table {reader.table.name} lacks {role} '{name}'. "
                    f"{remedy}{reader.names.suggestion(name)}"
                )

    def cells(self, name: str) -> Cells:
        cells = join([reader.cells(name) for reader in self.readers])
        return cells if self._kept is None else cells.take(self._kept)

    def in_first_table(self, name: str) -> Cells:
        cells = self.readers[0].cells(name)
        return cells if self._kept is None else cells.take(self._kept[: len(cells.codes)])
