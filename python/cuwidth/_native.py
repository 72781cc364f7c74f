"""Finds the program and the C library, wherever this package lies. The launcher waits for it, so it imports little."""

import os
import sys
from importlib.machinery import PathFinder

_PACKAGE = os.path.dirname(os.path.abspath(__file__))

# From the package's folder. Links are not followed, since a build folder has only a link to the package.
_PROGRAMS = (
    "bin/cuwidth",  # in the wheel
    "../../cuwidth",  # from build/python/cuwidth
    "../../../../bin/cuwidth",  # from PREFIX/lib/cuwidth/python/cuwidth
    "../../build/cuwidth",  # from python/cuwidth in the source
)
# From the program's folder: in a build folder, and then in the wheel or a prefix. Debian adds a folder for the machine.
_LIBRARY_FOLDERS = (".", "../lib", "../lib64", f"../lib/{os.uname().machine}-linux-gnu")
_LIBRARY_NAMES = ("libcuwidth.so.0", "libcuwidth.so")


class Error(Exception):
    """cuwidth could not give a report: it was used wrongly, or a part of it is missing."""


def _own_programs() -> "list[str]":
    paths = [os.path.normpath(os.path.join(_PACKAGE, path)) for path in _PROGRAMS]
    return [path for path in paths if os.path.isfile(path)]


def own_program() -> str:
    """The path of the program that was built or installed with this package."""
    found = _own_programs()
    if not found:
        raise Error(f"there is no program with the package in {_PACKAGE}; install the wheel, or run `make`")
    return found[0]


def program() -> str:
    """The path of the program to run: $CUWIDTH, or else the package's own."""
    return os.environ.get("CUWIDTH") or own_program()


def environment() -> "dict[str, str]":
    """For the program, which is to run scripts with this Python if that has torch. Under pipx, for one, it has not."""
    if os.environ.get("CUWIDTH_PYTHON") or not PathFinder.find_spec("torch"):
        return dict(os.environ)
    return dict(os.environ, CUWIDTH_PYTHON=sys.executable)


def library() -> str:
    """The path of libcuwidth. $CUWIDTH may name a script with no library near it, and the package's own then serves."""
    for owner in (program(), *_own_programs()):
        for folder in _LIBRARY_FOLDERS:
            for name in _LIBRARY_NAMES:
                path = os.path.normpath(os.path.join(os.path.dirname(os.path.realpath(owner)), folder, name))
                if os.path.isfile(path):
                    return path
    raise Error(f"there is no libcuwidth.so with {program()}; install the wheel, or run `make`")
