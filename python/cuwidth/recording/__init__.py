"""Records the Triton kernels that PyTorch code launches, with no GPU. docs/scripts.md is the manual."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cuwidth

from .cache import default_folder
from .journal import Journal, gather
from .session import DEFAULT_ARCH, CannotRecord, recording_into

__all__ = ["CannotRecord", "Recording", "record"]


class Recording:
    """The launches of a `with record()` block. It can be checked or saved within the block, and after it."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        weakref.finalize(self, shutil.rmtree, journal.path.parent, ignore_errors=True)

    def check(self, **options: Any) -> cuwidth.Report:
        """Checks the builds that were launched. The options are those of `cuwidth.check`."""
        self._journal.fold()
        return cuwidth.check(launches=[self._journal.path], **options)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the launches and their builds into the folder, and returns the file for `check --launches`."""
        self._journal.fold()
        return gather([self._journal.path], Path(folder))


@contextlib.contextmanager
def record(arch: str = DEFAULT_ARCH) -> Iterator[Recording]:
    """Within the block, torch and Triton see a GPU of that target. Kernels are compiled and recorded, and none runs."""
    with contextlib.ExitStack() as cleanup:
        folder = tempfile.mkdtemp(prefix="cuwidth-")
        cleanup.callback(shutil.rmtree, folder)
        with recording_into(Path(folder), arch, default_folder()) as journal:
            cleanup.pop_all()  # the folder is now the recording's
            yield Recording(journal)
