"""The output folder, which gets all of a run's files or none, and loses nothing unasked."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from av_localization.errors import InputError

MANIFEST = "avtrack.json"
"""Says how the results were made, and which files they are."""


@contextmanager
def staged(out: Path, patterns: Sequence[str], overwrite: bool, about: dict[str, Any]) -> Iterator[Path]:
    """A scratch folder. If all goes well, those of its files that match the globs move to `out`."""
    patterns = [*patterns, MANIFEST]
    _check(out, patterns, overwrite)
    # On the same file system as `out`, so that the move is a mere renaming.
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".avtrack-", dir=nearest)
    except OSError as error:
        raise InputError(f"Cannot write in {nearest}: {error.strerror}. Choose another --out.") from None
    with scratch as name:
        folder = Path(name)
        yield folder
        files = [
            path.relative_to(folder).as_posix() for glob in patterns for path in sorted(folder.glob(glob))
        ]
        (folder / MANIFEST).write_text(json.dumps({"files": files} | about, indent=1) + "\n")
        _check(out, patterns, overwrite)
        stale = _earlier_results(out) - {out / file for file in files}
        for parent in {(out / file).parent for file in files}:
            parent.mkdir(parents=True, exist_ok=True)
        for file in [*files, MANIFEST]:
            (folder / file).replace(out / file)
    for path in stale:
        path.unlink()
        with suppress(OSError):  # It stays unless it is empty.
            path.parent.rmdir()


def _check(out: Path, patterns: Sequence[str], overwrite: bool) -> None:
    for folder in {(out / pattern).parent for pattern in patterns}:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder is needed. Choose another --out.")
    for path in (path for pattern in patterns for path in out.glob(pattern)):
        if path.is_dir():
            raise InputError(f"{path} is a folder, where a file is to go. Choose another --out.")
        if not overwrite:
            raise InputError(f"{path} exists already. Choose another --out, or replace it with --overwrite.")


def _earlier_results(out: Path) -> set[Path]:
    """What the last run's manifest lists, as far as it is still there and within the folder."""
    try:
        paths = {out / name for name in json.loads((out / MANIFEST).read_bytes())["files"]}
        return {path for path in paths if path.is_file() and path.resolve().is_relative_to(out.resolve())}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
