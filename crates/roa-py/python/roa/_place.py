"""Where a job keeps its files: the user's folder, or a temporary one."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import TypeAlias

from ._native import Error

PathLike: TypeAlias = str | os.PathLike[str]


class Place:
    """A result folder. A temporary one lasts as long as anything refers to this object."""

    def __init__(self, out: PathLike | None) -> None:
        self.temporary = out is None
        # Absolute, since the model outlives any change of directory.
        self.path = Path(tempfile.mkdtemp(prefix="roa-") if out is None else out).absolute()
        self._removal = weakref.finalize(self, _remove, self.path, os.getpid())
        if not self.temporary:
            self._removal.detach()

    def __enter__(self) -> None:
        """Guards a job, whose finished work outlives any exception."""

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None or isinstance(error, Error) and not self.temporary:
            return
        if any(self.path.glob("experiments/*")) or (self.path / "model.json").exists():
            self._removal.detach()
            note = f"roa kept the finished work. To go on, call it with out={str(self.path)!r}."
            # An exception may be frozen, and must arrive all the same.
            object.__setattr__(error, "roa_out", self.path)
            object.__setattr__(error, "__notes__", [*getattr(error, "__notes__", ()), note])


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
