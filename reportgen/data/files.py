"""Reads a table from a file, in the format that its first bytes show."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path

from reportgen.data.delimited import read_delimited
from reportgen.data.layout import grid_columns
from reportgen.data.limits import check_size
from reportgen.data.table import Table
from reportgen.data.typed_files import read_parquet, read_statistical, statistical_format
from reportgen.data.workbook import read_sheet
from reportgen.errors import InputError
from reportgen.study.table import TableOptions

GZIP = b"\x1f\x8b"
PARQUET = b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, sheet: str | None, options: TableOptions, sheet_remedy: str) -> Table:
    name, content = path.name, _read_bytes(path)
    sha256 = hashlib.sha256(content).hexdigest()
    if content.startswith(GZIP):
        content = _unpack(name, content)
    if content.startswith(PARQUET):
        return Table(name, sha256, read_parquet(name, content, options))
    if kind := statistical_format(name, content):
        return Table(name, sha256, read_statistical(name, content, kind, options))
    if content.startswith(WORKBOOKS):
        grid = read_sheet(name, content, sheet, sheet_remedy)
    else:
        grid = read_delimited(name, content, options)
    del content
    return Table(name, sha256, grid_columns(grid, options), grid.semicolons)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give the path of the table itself.")
        check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _unpack(name: str, packed: bytes) -> bytes:
    try:
        # Measured first, so that too large a file is refused without being held.
        with gzip.open(io.BytesIO(packed)) as stream:
            while stream.read(1 << 22):
                check_size(name, stream.tell())
        return gzip.decompress(packed)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is truncated or damaged. Copy or export it again.") from error
