"""Runs a script with no GPU and records its launches, for `cuwidth check SCRIPT.py`.

This file is run by path, with the user's Python, in which cuwidth need not be installed. The status is 0, or 1 if the
script failed, or 2 if it could not start.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import runpy
import sys
import traceback
from pathlib import Path


def _import_package() -> None:
    """Putting its parent on the path could bring another Python's packages along."""
    spec = importlib.util.spec_from_file_location("cuwidth", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["cuwidth"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["cuwidth"])


def _run(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as request:
        if request.code not in (None, 0):
            print(f"exit status {request.code}" if isinstance(request.code, int) else request.code, file=sys.stderr)
            return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--cache-dir", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...]")
    options = parser.parse_args()
    command = options.command[options.command[:1] == ["--"] :]
    if not command or not os.path.isfile(command[0]):
        parser.error(f"there is no script {command[0]}" if command else "name a script")
    script = os.path.abspath(command[0])
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != own_folder]
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr

    _import_package()
    from cuwidth.recording.session import CannotRecord, recording_into

    try:
        with recording_into(options.output, options.arch, options.cache_dir):
            sys.argv = command
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
            return _run(script)
    except CannotRecord as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
