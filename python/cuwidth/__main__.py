"""Becomes the program, which stays inside the package so that it finds its libraries."""

import os
import signal
import sys

from cuwidth import _native


def main() -> None:
    try:
        program = _native.own_program()  # not $CUWIDTH, which may well name this launcher
    except _native.Error as error:
        print(f"cuwidth: error: {error}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(program, [program, *sys.argv[1:]], _native.environment())


if __name__ == "__main__":
    main()
