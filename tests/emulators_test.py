"""The thread emulator and the warp emulator leave the same bytes in memory, on generated kernels.

CUWIDTH_SEED and CUWIDTH_KERNELS choose others, and `python3 emulators_test.py --print SEED` shows one.
"""

import os
import re
import subprocess
import sys
import unittest

from emulators.generator import generate
from emulators.instructions import PURE
from workspace import CUWIDTH, class_folder, output

FIRST = int(os.environ.get("CUWIDTH_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("CUWIDTH_KERNELS", 200)))
FEATURES = ["bra ", "brx.idx", "call ", ".callprototype", "st.shared", "ld.local", "bar.sync", "bar.red", "shfl.sync"]
FEATURES += ["vote.sync", "match.", "redux.sync", "atom.global", "atom.shared", "red.global", ".v4.", "exit"]


class EmulatorsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        cls.kernels = {f"{seed}.ptx": generate(seed) for seed in SEEDS}
        for name, (text, _) in cls.kernels.items():
            (cls.folder / name).write_text(text)

    def test_every_kernel_runs_to_its_end_writes_and_gives_one_result(self):
        launches = "".join(f"{name} {launch}\n" for name, (_, launch) in self.kernels.items())
        options = {"cwd": self.folder, "input": launches, "stdout": subprocess.PIPE, "text": True, "timeout": 1800}
        lines = subprocess.run([CUWIDTH.parent / "tests" / "run_both"], check=True, **options).stdout.splitlines()
        self.assertEqual(len(lines), len(SEEDS))
        # The smallest launch has 28 threads, whose checksums fill 14 words.
        written = {line: re.search(r": agree, (\d+) words written", line) for line in lines}
        self.assertEqual([line for line, count in written.items() if not count or int(count[1]) < 14], [])

    def test_the_kernels_use_every_feature_and_nearly_every_instruction(self):
        texts = [text for text, _ in self.kernels.values()]
        rare = [feature for feature in FEATURES if sum(feature in text for text in texts) < len(texts) // 10]
        self.assertEqual(rare, [])
        words = set("\n".join(texts).split())
        self.assertGreater(sum(mnemonic in words for mnemonic, _ in PURE), 0.99 * len(PURE))

    def test_the_kernels_are_ptx_that_the_assembler_takes(self):
        for name in list(self.kernels)[:5]:
            output("ptxas", "-O0", "-arch=sm_90", "-o", os.devnull, self.folder / name)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--print"]:
        print(*generate(int(sys.argv[2])), sep="// launch: ")
    else:
        unittest.main()
