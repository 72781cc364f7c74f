"""With `tune --widen`, each faulty kernel treats memory as its repaired twin does, and has no finding left."""

import contextlib
import itertools
import json
import os
import random
import re
import subprocess
import unittest

from cases_test import CASES, stage_cuda_case
from soundness.kinds import generate
from soundness.oracle import MAX_BUFFER, Truth, judge, launches
from soundness.ptx import module_ptx, symbol
from soundness.run import Run, Undefined
from workspace import CUWIDTH, FAULT_LINE, ROOT, Workspace, class_folder

TRACE = CUWIDTH.parent / "tests" / "trace_witness"
SOURCES = [*sorted((CASES / "reported").glob("*.cu")), ROOT / "tests" / "data" / "rework" / "twins.cu"]

# Some witnesses of these loop for too long to trace.
SHORT_LOOPS = [
    "jagged_pad_nested_accessor_faulty: out.sizes[2] <= 1024",
    "work_split_multiply_then_divide_faulty: units <= 2**20",
]


def run(*command, statuses=(0,)):
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    if done.returncode not in statuses:
        raise AssertionError(f"{command[:2]} gave status {done.returncode}: {done.stderr}")
    return done.stdout


def trace(*arguments):
    """A summary of what the block did, and the offsets that its thread stored to."""
    summary, stores = run(TRACE, *arguments).split("\n")[:2]
    return summary, list(map(int, stores.split()))


def join_cases(folder):
    """Puts the index faults into one source, which is compiled far sooner than thirty. Gives their labels."""
    labels, includes, parts = [], set(), []
    for case in SOURCES:
        own = stage_cuda_case(case, folder)
        if any(label.rule == "misaligned-access" for label in own):
            continue
        text = (folder / case.name).read_text()
        includes.update(re.findall(r"^#include <.+>", text, re.MULTILINE))
        parts.append(f"namespace {case.stem} {{\n{text}\n}}")
        labels += own
    (folder / "all.cu").write_text("\n".join([*sorted(includes), *parts]))
    return labels


class TwinsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        labels = join_cases(cls.folder)
        cls.faulty = [label.kernel for label in labels if label.rule != "clean"]
        source, cls.original, cls.widened, cls.witnesses = (
            cls.folder / name for name in ("all.cu", "all.ptx", "widened.ptx", "witnesses.json")
        )
        options = ["--format=json", "--arch=sm_90", "--no-config", *(f"--kernel={kernel}" for kernel in cls.faulty)]
        options += [f"--assume={label.kernel}: {text}" for label in labels for text in label.assumptions]
        run("nvcc", "-ptx", "-arch=sm_90", source, "-o", cls.original)
        short = [f"--assume={text}" for text in SHORT_LOOPS]
        found = json.loads(run(CUWIDTH, "check", "--no-cache", "--no-host", *options, *short, source, statuses=(1,)))
        # A witness's buffers need only be large enough for its own thread.
        for buffer in (buffer for finding in found["findings"] for buffer in finding["witness"]["buffers"]):
            buffer["bytes"] = str(int(buffer["bytes"]) + 2**24)
        cls.witnesses.write_text(json.dumps(found))
        report = json.loads(run(CUWIDTH, "tune", "--widen", *options, source, "-o", cls.widened, statuses=(0, 1)))
        cls.entries = {entry["symbol"]: entry for entry in report["reworked"]}

    def test_no_finding_remains(self):
        self.assertGreater(len(self.faulty), 30)
        proved = [kernel for kernel in self.faulty if self.entries[kernel]["verdict"] == "proved"]
        print(f"{len(proved)} of {len(self.faulty)} widened kernels proved")
        for kernel in self.faulty:
            with self.subTest(kernel):
                self.assertTrue(self.entries[kernel].get("widened"))
                self.assertEqual(self.entries[kernel].get("remaining", []), [])

    def test_each_witness_runs_as_on_the_twin(self):
        findings = json.loads(self.witnesses.read_text())["findings"]
        self.assertEqual({finding["kernel"] for finding in findings}, set(self.faulty))
        for number, finding in enumerate(findings, 1):
            kernel, launch = finding["kernel"], (self.witnesses, str(number))
            with self.subTest(kernel, line=finding["line"]):
                twin = trace(*launch, self.original, kernel.replace("faulty", "repaired"))[0]
                self.assertTrue(twin.startswith("ends"))
                self.assertEqual(trace(*launch, self.widened, kernel)[0], twin)
                self.assertNotEqual(trace(*launch, self.original, kernel)[0], twin)


def witness_for(kernel, launch, block):
    """A launch of one thread a block, as `check` would write it."""
    table = kernel.inputs.get("loaded")
    fields = [{"offset": "0", "bytes": table.bits // 8, "value": str(launch["loaded"])}] if table else []
    arguments = [{"parameter": i, "offset": "0", "bytes": 8, "buffer": i, "value": "0"} for i in range(2)]
    for i, parameter in enumerate(kernel.parameters, 2):
        value = str(launch.get(parameter.name, 0))
        arguments.append({"parameter": i, "offset": "0", "bytes": parameter.bits // 8, "value": value})
    return {
        "grid": [launch.get("gridDim.x", 1), 1, 1],
        "block": [launch.get("blockDim.x", 1), 1, 1],
        "block_index": [block, 0, 0],
        "thread_index": [0, 0, 0],
        "arguments": arguments,
        "buffers": [
            {"name": "out", "bytes": str(MAX_BUFFER)},
            {"name": "table", "bytes": "8192", "record_bytes": str(table.bits // 8 if table else 0), "fields": fields},
        ],
    }


class GeneratedTest(Workspace):
    """WIDEN_SEED and WIDEN_KERNELS in the environment choose other kernels, or more."""

    def samples(self, kernel):
        """Yields a launch on which the first thread of the last block was right, and one on which it was wrong."""
        chooser, wanted = random.Random(kernel.name), {False, True}
        for launch in sorted(launches(kernel, chooser), key=lambda _: chooser.random())[:60]:
            with contextlib.suppress(Undefined):
                block = launch.get("gridDim.x", 1) - 1
                exact, machine = (Run(kernel, launch, block, 0, is_exact) for is_exact in (True, False))
                is_wrong = exact.stores != machine.stores
                fits = exact.finished and all(0 <= offset < MAX_BUFFER - 4 for offset in exact.stores)
                if fits and exact.stores and is_wrong == bool(exact.overshoots) and is_wrong in wanted:
                    wanted.remove(is_wrong)
                    yield witness_for(kernel, launch, block), exact.stores, is_wrong

    def test_right_launches_stay_right_and_wrong_ones_become_so(self):
        drawn = (generate(seed, "index") for seed in itertools.count(int(os.environ.get("WIDEN_SEED", "0"))))
        failing = (kernel for kernel in drawn if judge(kernel)[0] == Truth.FAILS)
        kernels = list(itertools.islice(failing, int(os.environ.get("WIDEN_KERNELS", "60"))))
        self.write("generated.ptx", module_ptx(kernels))
        options = [f"--assume={kernel.name}: {kernel.assumption}" for kernel in kernels if kernel.assumption]
        module, widened, report = (self.folder / name for name in ("generated.ptx", "widened.ptx", "launch.json"))
        done = run(CUWIDTH, "tune", "--widen", "--format=json", *options, module, "-o", widened, statuses=(0, 1))
        entries = {entry["symbol"]: entry for entry in json.loads(done)["reworked"]}
        outcomes = {False: [], True: []}
        for kernel in (kernel for kernel in kernels if entries[symbol(kernel)]["wide_operations"]):
            for witness, stores, was_wrong in self.samples(kernel):
                report.write_text(json.dumps({"schema": 1, "findings": [{"witness": witness}]}))
                summary, seen = trace(report, "1", widened, symbol(kernel))
                # Another thread of the block may leave the buffer.
                if summary.startswith("ends"):
                    outcomes[was_wrong].append((kernel.name, seen == stores))
        self.assertEqual([name for name, agrees in outcomes[False] if not agrees], [])
        repaired = sum(agrees for _, agrees in outcomes[True])
        print(
            f"{len(outcomes[False])} right launches stay so; {repaired} of {len(outcomes[True])} wrong ones become so"
        )
        self.assertGreater(len(outcomes[False]), len(kernels) // 3)
        # The rest wrap on purpose, only at an edge, or on a launch that is not plausible.
        self.assertGreater(repaired, 0.95 * len(outcomes[True]))


class CommandTest(Workspace):
    def widen(self, *arguments, status=0):
        return self.cuwidth("tune", "--widen", "k.ptx", "-o", "out.ptx", *arguments, status=status).stdout

    def findings(self):
        report = self.cuwidth("check", "--format=json", "--fail-on=never", "out.ptx", status=0).stdout
        return {finding["kernel"] for finding in json.loads(report)["findings"]}

    def test_it_says_what_it_changed_and_changes_only_on_request(self):
        self.assertRegex(
            self.widen(), rf"clear: its results may change\n  widened +k.cu:{FAULT_LINE}: .*\n.*\n  verdict +proved"
        )
        self.assertEqual(self.findings(), set())
        self.assertNotIn("results", self.cuwidth("tune", "k.ptx", "-o", "out.ptx", status=0).stdout)
        self.assertIn("clear", self.findings())

    def test_what_check_would_not_report_stays(self):
        self.edit("// body", "// cuwidth: ignore[index-overflow] the grid is small")
        self.write("cuwidth.json", json.dumps({"version": 1, "check": {"assume": "*rows*: cols == 1"}}))
        self.assertIn("the results of 0 of 5 kernels", self.widen())
        self.assertIn(
            "matches no kernel", self.refusal("tune", "--widen", "--assume=none: 1", "k.ptx", "-o", "out.ptx")
        )

    def test_a_fault_that_the_kernel_cannot_repair_is_named(self):
        self.write(
            "k.cu",
            "__device__ __noinline__ void clear(char *data, int at) { data[at] = 0; }\n"
            "__global__ void passes(char *data, long n) { if (n >= 0) clear(data, n); }\n"
            "__global__ void reads(float *x, int cols) { *(float4 *)(x + (long)blockIdx.x * cols) = {}; }",
        )
        text = self.cuwidth("tune", "--widen", "k.cu", "-o", "out.ptx", status=1).stdout
        self.assertRegex(
            text, r"(?s)passes: .*remains .*index-truncation.*reads: .*remains .*misaligned-access.*2 still have"
        )
        self.assertIn(".entry _Z6passesPcl", (self.folder / "out.ptx").read_text())
