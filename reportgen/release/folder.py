"""Writes a set of files all at once, and never over a file that is the user's.

SHA256SUMS is both the tamper evidence and the record of which files are ours: one that it lists,
and that still matches, may be replaced.
"""

import hashlib
import os
import re
import signal
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import InputError

CHECKSUMS = "SHA256SUMS"
CHECKSUM_LINE = re.compile(r"([0-9a-f]{64}) [ *]([^/\\]+)")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_checksums(folder: Path) -> dict[str, str] | None:
    """File name → hash. None if the list is missing, or is not a plain list of this folder."""
    if not (folder / CHECKSUMS).is_file():
        return None
    text = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace")
    lines = [CHECKSUM_LINE.fullmatch(line) for line in text.splitlines()]
    return {line[2]: line[1] for line in lines if line} if lines and all(lines) else None


def own_files(folder: Path, is_ours: Callable[[Collection[str]], bool]) -> set[str]:
    """The unchanged files of an earlier run. `is_ours` tells our list of names from another's."""
    listed = read_checksums(folder)
    if listed is None or not is_ours(listed):
        return set()
    unchanged = {n for n, h in listed.items() if (folder / n).is_file() and sha256(folder / n) == h}
    return unchanged | {CHECKSUMS}


def check_folder(folder: Path, names: Collection[str], replaceable: Collection[str]) -> None:
    """Refuse now what `write_folder` would refuse after a long run."""
    with _explaining(folder):
        for name in [*names, CHECKSUMS]:
            if name not in replaceable and os.path.lexists(folder / name):
                raise InputError(
                    f"{folder / name} is in the way: reportgen did not write it, or it has been "
                    "changed since. Move it, or choose another folder."
                )
        tempfile.TemporaryFile(dir=next(p for p in (folder, *folder.parents) if p.exists())).close()


def write_folder(
    folder: Path, files: Mapping[str, bytes], earlier: Collection[str], keep: Collection[str] = ()
) -> list[Path]:
    """Replace the `earlier` files with these, but for those to `keep`, which stay listed."""
    with _explaining(folder):
        same = {
            n
            for n, data in files.items()
            if (folder / n).is_file() and (folder / n).read_bytes() == data
        }
        check_folder(folder, files, {*earlier, *same})
        hashes = {name: sha256(folder / name) for name in keep}
        hashes |= {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        listing = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
        everything = {**files, CHECKSUMS: listing.encode()}
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".reportgen-", dir=folder) as staging:
            for name, data in everything.items():
                Path(staging, name).write_bytes(data)
            with _uninterrupted():
                for name in everything:
                    Path(staging, name).replace(folder / name)
                for name in set(earlier) - {*everything, *keep}:
                    (folder / name).unlink()
    return [folder / name for name in sorted({*everything, *keep}, key=str.lower)]


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Free some space, or choose a folder "
            "that you can write to."
        ) from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and a polite kill for the instant in which the files change places."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    held = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(kind, lambda kind, _: received.append(kind)) for kind in held]
    try:
        yield
    finally:
        for kind, handler in zip(held, handlers, strict=True):
            signal.signal(kind, handler)
        if received:
            signal.raise_signal(received[0])
