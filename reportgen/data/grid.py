"""The cells of a text file or a sheet, before its header is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.data.table import Column


@dataclass(frozen=True)
class Grid:
    name: str
    text: pa.Array  # row after row, and then one blank cell
    widths: Integers  # how many cells each row has
    stored: Floats | None = None  # beside `text`, for a sheet
    semicolons: bool = False

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def filled(self) -> Flags:
        """Rows × columns: whether the cell holds anything."""
        blank = pc.or_(pc.equal(self.text, ""), pc.utf8_is_space(self.text))
        present = np.arange(self.widths.max(initial=0)) < self.widths[:, None]
        filled = np.zeros_like(present)
        filled[present] = ~blank.to_numpy(zero_copy_only=False)[:-1]
        return filled

    def row(self, row: int) -> list[str]:
        """Its cells without stray spaces, padded to the widest row."""
        cells = self.text.slice(self.starts[row], self.widths[row]).to_pylist()
        return [cell.strip() for cell in cells] + [""] * (self.filled.shape[1] - len(cells))

    def column(self, name: str, position: int, rows: Integers, unit: str | None = None) -> Column:
        present = position < self.widths[rows]
        cells = np.where(present, self.starts[rows] + position, len(self.text) - 1)
        encoded = self.text.take(cells).dictionary_encode()
        codes = encoded.indices.to_numpy()
        stored = np.full(len(encoded.dictionary), np.nan)
        if self.stored is not None:
            stored[codes] = self.stored[cells]
        return Column(name, codes, encoded.dictionary, stored, unit=unit)
