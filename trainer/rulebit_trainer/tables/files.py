"""Paths to Sheets. A file's format is told by its content, so pipes and odd extensions work."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ..errors import InputError
from ..limits import MAX_ROWS, check_size
from ..messages import progress
from .delimited import read_delimited
from .formats import read_arff, read_parquet, read_workbook
from .sheet import Request, Sheet

_ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\n]*\n)*+@relation\b", re.IGNORECASE)
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def read_sheets(paths: Sequence[Path], request: Request) -> list[Sheet]:
    if not paths:
        raise InputError("No data file was given. Name one, or - for standard input.")
    sheets = []
    for path in paths:
        sheets.append(_read_sheet(Path(path), request))
        check_size("The data", sum(map(len, sheets)), len(sheets[0].names))
    return sheets


def _read_sheet(path: Path, request: Request) -> Sheet:
    source = "standard input" if str(path) == "-" else str(path)
    progress.info(f"Reading {source}")
    try:
        sheet = _read_format(source, _opener(path), request)
    except FileNotFoundError:
        raise InputError(f"There is no file {source}. Check the path.") from None
    except UnicodeDecodeError:
        raise _not_text(source) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{source} is a damaged gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from None
    if not len(sheet) and not sheet.broken_lines:
        raise InputError(f"{source} has a header but no rows. Give one row for each example.")
    return sheet


def _opener(path: Path) -> Callable[[], Any]:
    """A call that opens the content from its start. A pipe can be read only once, so it is kept in memory."""
    if str(path) == "-":
        return partial(io.BytesIO, sys.stdin.buffer.read())
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the files in it, as in {path / '*.csv'}.")
    return partial(path.open, "rb") if path.is_file() else partial(io.BytesIO, path.read_bytes())


def _read_format(source: str, reopen: Callable[[], Any], request: Request) -> Sheet:
    def text() -> TextIO:
        return io.TextIOWrapper(reopen(), encoding="utf-8-sig")

    with reopen() as stream:
        start = stream.read(2**16)
        stream.seek(0)
        if start.startswith(b"\x1f\x8b"):
            return _read_format(source, partial(_gunzip, stream.read()), request)
        if start.startswith(b"PK\x03\x04"):
            return read_workbook(source, stream, request)
        if start.startswith(b"PAR1\x15"):
            return read_parquet(source, stream)
    if _ARFF.match(start):
        return read_arff(source, text, request)
    if _JSON.match(start):
        raise InputError(f"{source} holds JSON, not a table. Give CSV, .xlsx, Parquet or ARFF.")
    if b"\0" in start[:2]:
        raise _not_text(source)
    return read_delimited(source, text, request, _least_lines(reopen))


def _least_lines(reopen: Callable[[], Any]) -> int:
    """Counted first, so that a file far too long is refused at once. Unpacking one twice would cost more."""
    count = 0
    with reopen() as stream:
        while (
            count <= 2 * MAX_ROWS and not isinstance(stream, gzip.GzipFile) and (piece := stream.read(2**20))
        ):
            count += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
    return count


def _gunzip(packed: bytes) -> gzip.GzipFile:
    return gzip.GzipFile(fileobj=io.BytesIO(packed))


def _not_text(source: str) -> InputError:
    return InputError(f'{source} is not UTF-8 text. Save it as "CSV UTF-8", or as .xlsx, Parquet or ARFF.')
