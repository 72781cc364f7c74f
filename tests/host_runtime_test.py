"""Runs launchers against a mock runtime on random shapes, and compares each call with what was predicted.

Neither compile optimises, so a launcher that overflows has one meaning in both. `CUWIDTH_SEED` chooses other shapes.
"""

import os
import random
import re
import unittest

from workspace import CUWIDTH, ROOT, class_folder, output

SOURCES = ROOT / "tests" / "host"
EXACT, HARD = (
    re.findall(r"(?m)^LAUNCHER\((\w+)\)", (SOURCES / name).read_text())
    for name in ("launchers.cu", "hard_launchers.cuh")
)
NEWEST_GXX = os.environ.get("NEWEST_GXX")
SHAPES_EACH = 100


def number(rng, bits, is_signed):
    """Small, near a power of two, or of any length, so that both guards and wraps are met."""
    length = rng.randrange(bits - is_signed)
    value = rng.choice(
        [rng.randrange(9), rng.randrange(5000), 2**length + rng.randint(-1, 1), rng.getrandbits(length + 1)]
    )
    return -value if is_signed and rng.random() < 0.1 else value


def case(rng, launcher):
    """In the order that the mock reads them, and by the names that a finding would give."""
    inputs = {
        "rows": number(rng, 64, True),
        "cols": number(rng, 32, True),
        "depth": number(rng, 32, False),
        "n": number(rng, 64, False),
        **{f"shape->sides[{i}]": number(rng, 64, True) for i in range(3)},
        "shape->kind": rng.randrange(4),
        "shape->is_packed": rng.randrange(2),
        "shape->scale": rng.random().hex(),
        "!data": 0,
        "!shape": 0,
    }
    return " ".join([launcher, *(f"{name}={value}" for name, value in inputs.items())])


def parameter_sizes(ptx):
    for symbol, parameters in re.findall(r"\.entry (\w+)\(([^)]*)\)", ptx):
        declarations = re.findall(r"\.[busf](\d+) .*?(?:\[(\d+)\])?,?\n", parameters)
        yield " ".join([symbol, *(str(int(bits) // 8 * int(count or 1)) for bits, count in declarations)])


def calls_by_case(text):
    return [calls.splitlines() for calls in text.split("end\n")[:-1]]


def allows(predicted, call):
    pattern = predicted.partition(" ")[2].partition(",")[0]
    return re.fullmatch(re.sub(r"(?<= )\?\?(?= |$)", r"\\S+", pattern).replace("?", "."), call)


class HostRuntimeTest(unittest.TestCase):
    def build(self, compiler):
        """Returns the commands of the mock and of the prediction."""
        folder, source = class_folder(type(self)), SOURCES / "launchers.cu"
        flags = ["-ccbin", compiler, "-std=c++17", "-arch=compute_90", "-w"]
        linking = [
            "-cudart=none",
            "-cudadevrt=none",
            "--no-device-link",
            "-ldl",
            "-Xcompiler=-rdynamic,-static-libstdc++",
        ]
        sources = [source, SOURCES / "mock_runtime.cpp"]
        output("nvcc", *flags, *linking, *sources, "-o", folder / "mock", "--keep", "--keep-dir", folder)
        sizes = parameter_sizes((folder / "launchers.ptx").read_text())
        return [folder / "mock", *sizes], [CUWIDTH.parent / "tests" / "predict_calls", source, *flags]

    def assert_exact(self, calls, predicted, message):
        self.assertNotRegex("".join(predicted), r"\?|perhaps", message)
        self.assertEqual(len(calls), len(predicted), message)
        self.assertTrue(all(map(allows, predicted, calls)), message)

    def assert_sound(self, calls, predicted, message):
        for call in calls:
            self.assertTrue(any(allows(line, call) for line in predicted), message)
        for line in predicted:
            self.assertTrue(not line.startswith("surely") or any(allows(line, call) for call in calls), message)

    def compare(self, compiler):
        commands = self.build(compiler)
        rng, launchers = random.Random(os.environ.get("CUWIDTH_SEED", "1")), EXACT + HARD
        cases = [case(rng, launcher) for launcher in launchers for _ in range(SHAPES_EACH)]
        made, predicted = (calls_by_case(output(*command, text="\n".join(cases))) for command in commands)
        results = list(zip(cases, made, predicted, strict=True))
        for index, launcher in enumerate(launchers):
            with self.subTest(launcher):
                own = results[index * SHAPES_EACH : (index + 1) * SHAPES_EACH]
                self.assertTrue(any(calls for _, calls, _ in own), "no shape reaches a call")
                check = self.assert_exact if launcher in EXACT else self.assert_sound
                for inputs, calls, lines in own:
                    check(calls, lines, "\n".join([inputs, "made:", *calls, "predicted:", *lines]))
        exact_calls = sum(map(len, made[: len(EXACT) * SHAPES_EACH]))
        print(f"{exact_calls} calls of {len(EXACT)} launchers, and {len(HARD)} hard launchers")

    def test_with_the_system_gcc(self):
        self.compare("g++")

    @unittest.skipUnless(NEWEST_GXX, "there is no second gcc; set NEWEST_GXX")
    def test_with_the_newest_gcc(self):
        self.compare(NEWEST_GXX)
