"""Writing reports and plots to files, whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from coalval.errors import CoalvalError, listing

REPORT_FILES = (".csv", ".json", ".txt", ".md", ".tex", ".html", ".xlsx")
PLOT_FILES = (".png", ".svg", ".pdf")


def check_destination(path: Path, suffixes: Collection[str], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.suffix.lower() not in suffixes:
        raise CoalvalError(f"Cannot tell the format of {path}. End its name with one of {listing(suffixes)}.")
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise CoalvalError(f"{path} is an input, and would be overwritten. Choose another name.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise CoalvalError(f"Cannot write {path}: the folder {folder} does not exist.")
    if path.is_dir() or not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise CoalvalError(f"Cannot write {path}: it is a folder, or is not writable.")


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    """Have ``write`` fill a new file beside ``path``, and then put it in its place."""
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    try:
        write(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise CoalvalError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
