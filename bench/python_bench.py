"""Times `cuwidth.check_ptx` and `cuwidth.check` against the C API and the command, on one core and with no cache.

usage: PYTHONPATH=build/python python3 bench/python_bench.py FILE.ptx...
"""

import argparse
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

import cuwidth
from cuwidth import _library, _native

OPTIONS = ["--no-cache", "--no-config", "--jobs=1"]


def processor_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN)))


def ways_to_check(path: Path) -> dict[str, Callable[[], object]]:
    ptx, library = path.read_bytes(), _library._library()
    command = [_native.program(), "check", *OPTIONS, f"--output={os.devnull}", str(path)]
    return {
        "C API": lambda: library.cuwidth_free(library.cuwidth_check_ptx(ptx, None)),
        "check_ptx": lambda: cuwidth.check_ptx(ptx),
        "command": lambda: subprocess.run(command, check=False),
        "check": lambda: cuwidth.check(path, options=OPTIONS),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    for path in arguments.files:
        ways = ways_to_check(path)
        least = dict.fromkeys(ways, float("inf"))
        for _ in range(arguments.rounds):
            for name, way in ways.items():
                start = processor_seconds()
                way()
                least[name] = min(least[name], processor_seconds() - start)
        times = ", ".join(f"{name} {seconds * 1000:.2f} ms" for name, seconds in least.items())
        print(f"{path.name}, {len(cuwidth.check_ptx(path.read_bytes()).kernels)} kernels: {times}")


if __name__ == "__main__":
    main()
