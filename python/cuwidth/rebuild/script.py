"""usage: script.py COPIES OUTPUT PTX...

Compiles recorded builds again for src/fix/rebuild.c, which shows the last line of its output if it fails. This file is
run by path, with the user's Python, in which cuwidth need not be installed.
"""

import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def main() -> str | None:
    if not find_spec("triton"):
        return "there is no Triton; activate the environment that was recorded, or set CUWIDTH_PYTHON to its Python"
    package = sys.modules["cuwidth"] = ModuleType("cuwidth")
    package.__path__ = [str(Path(__file__).resolve().parents[1])]
    from cuwidth.rebuild.builds import rebuild
    from cuwidth.rebuild.functions import StaleSource

    copies, output, *originals = map(Path, sys.argv[1:])
    try:
        rebuild(originals, copies, output)
    except StaleSource as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main())
