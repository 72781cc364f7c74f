"""A check's result as Python objects. They are read from the JSON report, and every rendering comes from C."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

Format = Literal["text", "json", "sarif", "html"]
FORMATS: tuple[Format, ...] = ("text", "json", "sarif", "html")
ERROR_PREFIX = "cuwidth: error: "

# A notebook cannot fit a sandboxed frame to its page, so the height is estimated in pixels. The reader can drag it.
_FRAME_HEIGHT, _FINDING_HEIGHT, _MOST_HEIGHT = 400, 500, 900


@dataclass(frozen=True)
class Kernel:
    """A kernel and its verdict. `data` has all its fields in the JSON report."""

    name: str
    symbol: str
    verdict: Literal["proved", "finding", "undecided", "skipped"]
    reason: str | None
    file: str | None
    line: int | None
    data: Mapping[str, Any] = field(repr=False, hash=False)


@dataclass(frozen=True)
class Finding:
    """A fault, at the line where a value first leaves its range. `data` has all its fields in the JSON report."""

    rule: str
    level: Literal["error", "warning", "note"]
    kernel_name: str | None
    file: str | None
    line: int | None
    message: str
    kernel: str | None = field(repr=False)
    column: int | None = field(repr=False)
    launch: str | None = field(repr=False)
    effect: str | None = field(repr=False)
    fix: str | None = field(repr=False)
    data: Mapping[str, Any] = field(repr=False, hash=False)


def _attributes(kind: type[Kernel | Finding], item: dict[str, Any]) -> dict[str, Any]:
    """Each is the JSON field of its name, or None where that is left out."""
    return {**{attribute.name: item.get(attribute.name) for attribute in fields(kind)}, "data": item}


class Report:
    """What `check`, `check_ptx` or a recording found. It prints as the command does, and renders in a notebook."""

    def __init__(self, renderings: Mapping[Format, str]) -> None:
        self._renderings = renderings
        self.data: Mapping[str, Any] = json.loads(renderings["json"])
        self.kernels = tuple(Kernel(**_attributes(Kernel, item)) for item in self.data["kernels"])
        self.findings = tuple(Finding(**_attributes(Finding, item)) for item in self.data["findings"])
        self.errors: tuple[str, ...] = tuple(self.data["errors"])
        self.status: int = self.data["status"]

    @property
    def ok(self) -> bool:
        """Whether the command's status would be 0: all input was read, and nothing fails."""
        return self.status == 0

    def render(self, format: Format = "text") -> str:
        """The report as `cuwidth check --format` writes it."""
        if format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
        return self._renderings[format]

    def __bool__(self) -> bool:
        # Otherwise `assert cuwidth.check(...)` would pass whatever was found.
        raise TypeError("a Report is neither true nor false; test its .ok or its .findings")

    def __str__(self) -> str:
        return (complaints(self.errors) + self.render()).rstrip("\n")

    __repr__ = __str__  # which is what a prompt, and a failed assertion in pytest, show

    def _repr_html_(self) -> str:
        """The HTML report in a frame without an origin, so that its style and script cannot reach the notebook."""
        height = min(_FRAME_HEIGHT + _FINDING_HEIGHT * len(self.findings), _MOST_HEIGHT)
        # Links within the page would otherwise start from the notebook's address.
        page = self.render("html").replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="cuwidth report" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
            f'style="width: 100%; height: {height}px; border: 0; resize: vertical"></iframe>'
        )


def complaints(errors: tuple[str, ...]) -> str:
    """A report's errors as the command writes them to standard error."""
    return "".join(f"{ERROR_PREFIX}{error}\n" for error in errors)
