"""Runs one module of tests. With CUWIDTH_FORBID_SKIPS set, as in CI, a skip fails unless its reason names the GPU."""

import os
import sys
import unittest


def main():
    result = unittest.main(module=sys.argv[1], argv=sys.argv[:1], verbosity=2, exit=False).result
    skips = result.skipped if os.environ.get("CUWIDTH_FORBID_SKIPS") else []
    forbidden = [(test, reason) for test, reason in skips if "GPU" not in reason]
    for test, reason in forbidden:
        print(f"FAIL: {test} was skipped, and needs no GPU: {reason}", file=sys.stderr)
    return 0 if result.wasSuccessful() and not forbidden else 1


if __name__ == "__main__":
    sys.exit(main())
