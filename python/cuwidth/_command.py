"""`check`, which runs the program, since that has the compiler, the threads and the cache."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cuwidth import _native
from cuwidth._arguments import Word, word, words
from cuwidth._report import ERROR_PREFIX, FORMATS, Report, complaints

_STATUSES = (0, 1, 2)  # any other is a crash or a kill


def check(
    *inputs: Word,
    launches: Word | Iterable[Word] = (),
    flags: Word | Iterable[Word] = (),
    arch: str | None = None,
    assume: str | Iterable[str] = (),
    options: Word | Iterable[Word] = (),
) -> Report:
    """Checks files or folders as `cuwidth check` does, with the nearest project file and the cache.

    `launches` are files of recorded launches, `flags` go to nvcc, `arch` is a target such as "sm_90", each of `assume`
    is "KERNEL: EXPRESSION", and `options` are further arguments of the command, such as ["--level", "note"].

    An input that cannot be read is among the report's errors. Raises Error if the command refuses its options.
    """
    paths = [word("an input", path) for path in inputs]
    arguments = [f"./{path}" if path.startswith("-") else path for path in paths]
    arguments += [f"--launches={path}" for path in words("launches", launches)]
    if not arguments:
        raise TypeError("check() needs an input, or launches")
    arguments += [f"--assume={assumption}" for assumption in words("assume", assume)]
    if arch is not None:
        arguments.append(f"--arch={word('arch', arch)}")
    return _run([*arguments, *words("options", options), "--", *words("flags", flags)])


def _run(arguments: list[str]) -> Report:
    with tempfile.TemporaryDirectory(prefix="cuwidth-") as folder:
        files = {form: Path(folder, "report.txt" if form == "text" else f"report.{form}") for form in FORMATS}
        # The report comes from these files, whatever format and output the project file chooses.
        outputs = ["--output=-", "--color=never", *(f"--also-write={path}" for path in files.values())]
        status, said = _wait_for([_native.program(), "check", *outputs, *arguments])
        if status not in _STATUSES:
            raise _native.Error(f"the program ended with status {status}\n{said}".strip())
        if not all(path.exists() for path in files.values()):
            raise _native.Error(said.replace(ERROR_PREFIX, "", 1).strip() or "the command wrote no report")
        report = Report({form: path.read_bytes().decode(errors="replace") for form, path in files.items()})
    # What is left is a script's own output, or what --fix did. A notebook shows only what goes through sys.stderr.
    said = said.replace(complaints(report.errors), "", 1)
    if status != report.status:
        raise _native.Error(said.replace(ERROR_PREFIX, "", 1).strip())
    sys.stderr.write(said)
    return report


def _wait_for(command: list[str]) -> tuple[int, str]:
    """Gives the command's status and its standard error."""
    try:
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=_native.environment()
        )
    except OSError as error:
        raise _native.Error(f"cannot run {command[0]}: {error.strerror}") from error
    with process:
        try:
            said = process.communicate()[1]
        except BaseException:  # such as a notebook's interrupt, which reaches only Python
            process.terminate()  # and not kill, so that it removes its temporary files
            process.communicate()
            raise
    return process.returncode, said.decode(errors="replace")
