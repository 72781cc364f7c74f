"""Writes the file of launches that docs/recordings.md describes.

A new launch is appended at once, so that a kill loses none. The file is written anew, with repeats folded, when it has
grown stale and at the end.
"""

from __future__ import annotations

import json
import os
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .conditions import is_in_assertion
from .sites import Site, current_site

FILE_NAME = "launches.jsonl"
_HEADER = {"format": "cuwidth-launches", "version": 1}
_DISTINCT_LAUNCHES = 8  # that one site keeps of one build, before it keeps only the extremes
_STALE_LINES = 1000

Line = dict[str, Any]


def _numbers(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], int]]:
    if isinstance(value, int):
        yield path, value
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(item, (*path, key))


@dataclass
class _Series:
    """One site's launches of one build, by their text."""

    launches: dict[str, Line] = field(default_factory=dict)
    extremes: dict[tuple[Any, ...], tuple[int, str]] = field(default_factory=dict)

    def add(self, launch: Line) -> bool:
        """Returns whether the launch is kept as a line of its own."""
        text = repr(launch)
        if text in self.launches:
            self.launches[text]["count"] += 1
            return False
        for path, number in _numbers(launch):
            for sign in (1, -1):
                if (path, sign) not in self.extremes or sign * number > self.extremes[path, sign][0]:
                    self.extremes[path, sign] = (sign * number, text)
        self.launches[text] = {**launch, "count": 1}
        holders = {holder for _, holder in self.extremes.values()}
        first = next(iter(self.launches.values()))
        for other in list(self.launches)[_DISTINCT_LAUNCHES:]:
            if other not in holders:
                first["count"] += self.launches.pop(other)["count"]
        return text in self.launches


def _text(line: Line) -> str:
    return json.dumps(line, separators=(",", ":")) + "\n"


def _with_site(line: Line, site: Site | None) -> Line:
    return {**line, "site": site._asdict()} if site else line


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.launch_count = 0
        self.invention_count = 0  # of those that later code may depend on
        self.asserted_invention: Site | None = None  # the last one that only its own assertion depends on
        self._is_closed = False
        self._series: dict[tuple[Path, Site | None], _Series] = {}
        self._remarks: dict[tuple[Any, ...], Line] = {}
        self._appended = 0
        self._lock = threading.RLock()
        self._process = os.getpid()
        self.fold()

    def add_launch(self, launch: Line, ptx: Path, site: Site | None) -> None:
        with self._lock:
            self.launch_count += 1
            if self._series.setdefault((ptx, site), _Series()).add(launch):
                self._append(self._placed(launch, ptx, site))

    def add_remark(self, text: str, site: Site | None = None) -> None:
        """Notes the text once for each of the user's lines, which is by default the current one."""
        site = site or current_site()
        key = (text, site and site[:2])
        with self._lock:
            if key not in self._remarks:
                self._remarks[key] = _with_site({"remark": text}, site)
                self._append(self._remarks[key])

    def add_invention(self, subject: str, guess: Any, *, can_mislead: bool = True) -> None:
        if can_mislead and is_in_assertion():
            self.asserted_invention = current_site()
        elif can_mislead:
            self.invention_count += 1
        self.add_remark(f"invented {subject} ({guess}) that only a run on a GPU would give")

    def close(self) -> None:
        self.fold()
        self._is_closed = True

    def fold(self) -> None:
        if self._is_closed or os.getpid() != self._process:  # a forked child knows only part of the file
            return
        with self._lock:
            lines = [_HEADER, *self._remarks.values()]
            for (ptx, site), series in self._series.items():
                lines += (self._placed(launch, ptx, site) for launch in series.launches.values())
            draft = self.path.with_suffix(".draft")
            draft.write_text("".join(map(_text, lines)), encoding="utf-8")
            draft.replace(self.path)
            self._appended = 0

    def _placed(self, launch: Line, ptx: Path, site: Site | None) -> Line:
        return _with_site({**launch, "ptx": os.path.relpath(ptx, self.path.parent)}, site)

    def _append(self, line: Line) -> None:
        if self._is_closed:
            return
        with self.path.open("a", encoding="utf-8") as file:
            file.write(_text(line))
        self._appended += 1
        if self._appended > _STALE_LINES + len(self._series):
            self.fold()


def gather(files: list[Path], folder: Path) -> Path:
    """Joins files of launches into one in the folder, beside copies of their builds, and returns its path."""
    lines = [_HEADER]
    for file in files:
        for text in file.read_text(encoding="utf-8").split("\n")[1:-1]:
            line = json.loads(text)
            if "ptx" in line:
                ptx = (file.parent / line["ptx"]).resolve()
                copy = Path("builds", ptx.parent.name)
                if not (folder / copy).exists():
                    shutil.copytree(ptx.parent, folder / copy)
                line["ptx"] = str(copy / ptx.name)
            lines.append(line)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text("".join(map(_text, lines)), encoding="utf-8")
    return folder / FILE_NAME
