"""Puts all the stand-ins in place for the length of a recording. Only this imports torch and Triton for them."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from .cache import Cache
from .gpus import gpu_of
from .journal import Journal
from .patches import Patches

DEFAULT_ARCH = "sm_90"
_OLDEST = {"torch": (2, 8), "triton": (3, 4)}
_recording = threading.Lock()


class CannotRecord(RuntimeError):
    """A recording could not start. The message says what to do."""


def _require(package: str) -> None:
    oldest = ".".join(map(str, _OLDEST[package]))
    advice = f"install it with: {sys.executable} -m pip install '{package}>={oldest}'"
    try:
        version = str(importlib.import_module(package).__version__)
    except (ImportError, OSError, AttributeError) as error:
        raise CannotRecord(f"recording needs {package}, which cannot be imported ({error}); {advice}") from error
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST[package]:
        raise CannotRecord(f"recording needs {package} {oldest} or later, and this is {version}; {advice}")


@contextlib.contextmanager
def recording_into(folder: Path, arch: str, cache_folder: Path | None) -> Iterator[Journal]:
    """Records into the folder. Builds go there too, unless there is a cache that can be written."""
    if not _recording.acquire(blocking=False):
        raise CannotRecord("another recording is under way in this process")
    with Patches() as patches:
        patches.callback(_recording.release)
        try:
            gpu = gpu_of(arch)
            folder.mkdir(parents=True, exist_ok=True)
            journal = Journal(folder.resolve())
            cache = _open_cache(folder, cache_folder)
        except (ValueError, OSError) as error:
            raise CannotRecord(str(error)) from error
        patches.callback(journal.close)
        patches.set_variable(
            "TRITON_CACHE_DIR", patches.enter_context(tempfile.TemporaryDirectory(dir=folder.resolve()))
        )
        for name in ("TRITON_INTERPRET", "TRITON_DISABLE_LINE_INFO", "TRITON_OVERRIDE_ARCH"):
            patches.set_variable(name, None)
        for package in _OLDEST:
            _require(package)

        from . import comparisons, cuda_api, inductor, kernels, tensors

        cuda_api.install(patches, gpu)
        launcher = kernels.install(patches, gpu, cache, journal)
        device = tensors.install(patches, journal)
        comparisons.install(patches, journal)
        inductor.install(patches, launcher, device, cache.entry("inductor"))
        yield journal


def _open_cache(folder: Path, cache_folder: Path | None) -> Cache:
    if cache_folder:
        with contextlib.suppress(OSError):
            return Cache(cache_folder / "recorded-builds")
    return Cache(folder / "builds")
