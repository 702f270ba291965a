"""Reads the formats that name and type their own columns: Parquet, Stata, SPSS and SAS."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath

import pyarrow as pa

from reportgen.data.frames import frame_columns
from reportgen.data.limits import check_shape, check_size
from reportgen.data.table import Column
from reportgen.errors import InputError
from reportgen.study.table import TableOptions

SIGNATURES = {b"<stata_dta>": "dta", b"$FL2": "sav", b"$FL3": "sav", b"HEADER RECORD*": "xport"}
SUFFIXES = {".dta": "dta", ".sas7bdat": "sas7bdat", ".por": "por"}
PROGRAMS = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}


def statistical_format(name: str, content: bytes) -> str | None:
    signed = (kind for signature, kind in SIGNATURES.items() if content.startswith(signature))
    return next(signed, SUFFIXES.get(PurePath(name.lower().removesuffix(".gz")).suffix))


def read_parquet(name: str, content: bytes, options: TableOptions) -> tuple[Column, ...]:
    import pyarrow.parquet as pq

    with _refusing_damage(name, "Parquet"):
        file = pq.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        check_shape(name, about.num_rows, about.num_columns)
        groups = range(about.num_row_groups)
        check_size(name, sum(about.row_group(group).total_byte_size for group in groups))
        return frame_columns(file.read().to_pandas(), name, options)


def read_statistical(
    name: str, content: bytes, kind: str, options: TableOptions
) -> tuple[Column, ...]:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    keys = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
    with _refusing_damage(name, PROGRAMS[kind]):
        if kind == "xport" and len(content) % 80:
            raise EOFError("A transport file is whole 80-byte records, and states no row count.")
        _, about = read(io.BytesIO(content), metadataonly=True, **keys)
        check_shape(name, about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(content), **keys)
    return tuple(
        replace(
            column,
            original=None,
            label=about.column_names_to_labels.get(saved_name),
            value_labels=about.variable_value_labels.get(saved_name, {}),
        )
        for saved_name, column in zip(frame, frame_columns(frame, name, options), strict=True)
    )


@contextmanager
def _refusing_damage(name: str, program: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the readers raise a dozen types, by where the damage lies
        raise InputError(
            f"{name} is truncated, damaged or not a {program} file. Export it again."
        ) from error
