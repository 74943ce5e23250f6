"""Results hold people's voices and faces, so they are neither left lying about nor opened to more readers."""

import fcntl
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from av_localization.errors import InputError

_PREFIX, _LOCK = ".avtrack-unfinished-", ".lock"
_GROUP, _OTHERS = stat.S_IRWXG, stat.S_IRWXO


@contextmanager
def scratch_folder(out: Path) -> Iterator[Path]:
    """A private folder on the file system of `out`. Those that killed runs left there are removed first."""
    existing = [folder for folder in (out, *out.absolute().parents) if folder.exists()]
    for folder in existing:
        _remove_abandoned(folder)
    try:
        scratch = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=existing[0])
    except OSError as error:
        raise InputError(f"Cannot write in {existing[0]}: {error.strerror}. Choose another --out.") from None
    with scratch as name, Path(name, _LOCK).open("wb", buffering=0) as lock:
        # The system frees the lock however the process ends. A byte in the file says that it was taken.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(b"\n")
        yield Path(name)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), (folder / _LOCK).open("r+b") as lock:
            if lock.read(1):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def restrict(results: Sequence[Path], inputs: Collection[Path]) -> None:
    """Take the results, which lie in one folder tree, from those who cannot read all of the inputs."""
    group, passed = results[0].stat().st_gid, set(results[0].resolve().parents)
    closed = 0
    for file in map(Path.resolve, inputs):
        # A folder that the results are in as well guards both alike.
        for path in (file, *(set(file.parents) - passed)):
            about, needed = path.stat(), stat.S_IROTH if path == file else stat.S_IXOTH
            for_group = needed << 3 if about.st_gid == group else needed
            closed |= (0 if about.st_mode & needed else _OTHERS) | (
                0 if about.st_mode & for_group else _GROUP
            )
    for result in results if closed else ():
        with suppress(PermissionError):  # FAT has no modes.
            result.chmod(stat.S_IMODE(result.stat().st_mode) & ~closed)
