"""Becomes the program, which stays inside the package so that it finds its libraries."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "cuwidth")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
