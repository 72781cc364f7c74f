"""The folder that keeps builds from run to run, one subfolder each. docs/cache.md gives its bounds."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import time
import uuid
from pathlib import Path

_LIFE_SECONDS = 30 * 24 * 60 * 60
_DEFAULT_MIB = 2048


def default_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return (Path(home) if os.path.isabs(home) else Path.home() / ".cache") / "cuwidth"


class Cache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # which raises if the folder cannot be written
        self.folder = folder.resolve()
        self._opened = time.time()
        self._has_grown = False

    def entry(self, key: str) -> Path:
        """Where the entry is or will be. Its time of modification tells when it was last used."""
        with contextlib.suppress(OSError):
            os.utime(self.folder / key)
        return self.folder / key

    def put(self, key: str, files: dict[str, str]) -> None:
        """An entry appears whole or not at all, so that runs can share the folder."""
        draft = self.folder / f"{key}.{uuid.uuid4().hex}"
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_bytes(text.encode())
        try:
            draft.rename(self.folder / key)
        except OSError:  # another run was faster
            shutil.rmtree(draft)
        self._has_grown = True

    def remove(self, key: str) -> None:
        shutil.rmtree(self.folder / key, ignore_errors=True)

    def trim(self) -> None:
        """Removes the least recently used entries, but none that this run used: they are yet to be checked."""
        if not self._has_grown:
            return
        setting = os.environ.get("CUWIDTH_CACHE_MIB", "")
        room = (int(setting) if setting.isdecimal() else _DEFAULT_MIB) << 20
        entries = []
        for entry in self.folder.iterdir():
            with contextlib.suppress(OSError):  # another run may be trimming too
                entries.append((entry.stat().st_mtime, sum(file.stat().st_size for file in entry.rglob("*")), entry))
        for used, size, entry in sorted(entries, reverse=True):
            room -= size
            # A file's time comes from a coarser clock.
            if used < self._opened - 1 and (room < 0 or used < self._opened - _LIFE_SECONDS):
                self.remove(entry.name)
