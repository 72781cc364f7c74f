"""Compiles recorded builds from edited copies of their sources, and refuses edits that would change data."""

from __future__ import annotations

import re
import shutil
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ..recording.builds import Build, Compiler
from ..recording.cache import Cache
from .recipe import EXTENSION, read_recipe

# An edit is chosen from the text alone. If it casts a float or a pointer, all still compiles and no finding tells.
_CONVERSIONS = re.compile(r"\b(?:arith\.fpto[su]i|tt\.ptr_to_int)\b")


def _count_conversions(ptx: Path) -> int:
    files = (ptx.with_suffix(extension) for extension in (".ttir", ".ttgir"))
    return len(_CONVERSIONS.findall(next(file for file in files if file.exists()).read_text(encoding="utf-8")))


def _deliver(build: Future[Build], original: Path, folder: Path) -> None:
    if error := build.exception():
        (folder / "error").write_text(str(error), encoding="utf-8")
    elif _count_conversions(build.result().ptx) > _count_conversions(original):
        (folder / "error").write_text("a float or a pointer would be cast to an integer", encoding="utf-8")
    else:
        for file in build.result().ptx.parent.iterdir():
            shutil.copyfile(file, folder / f"build{file.suffix}")


def rebuild(originals: list[Path], copies: Path, output: Path) -> None:
    """For the original PTX in place N, writes N/build.ptx and its IR under `output`, or else N/error."""
    compilers: dict[Any, Compiler] = {}
    builds: list[Future[Build]] = []
    try:
        for ptx in originals:
            try:
                source, settings, target = read_recipe(ptx.with_suffix(EXTENSION), copies)
            except SyntaxError as error:  # of an edited copy
                builds.append(Future())
                builds[-1].set_exception(error)
                continue
            if target not in compilers:
                compilers[target] = Compiler(target, Cache(output / "cache"))
            builds.append(compilers[target].compile(source, settings, is_optional=True))
        for place, (build, ptx) in enumerate(zip(builds, originals, strict=True)):
            (output / str(place)).mkdir()
            _deliver(build, ptx, output / str(place))
    finally:
        for compiler in compilers.values():
            compiler.close()
