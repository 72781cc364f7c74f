"""Checks generated CUDA as a source, with -G, and as optimised PTX alone. No verdict may contradict that of -G, and
none may prove a kernel that the oracle shows to fail.
OPTIMISER_SEED, OPTIMISER_KERNELS and OPTIMISER_KIND in the environment choose other kernels, or more."""

import itertools
import os
import tempfile
import unittest
from pathlib import Path

from soundness.campaign import Tally, batches, check, judged
from soundness.cuda import kernel_source
from soundness.idioms import Source, arithmetic_kernel, loop_kernel
from soundness.kinds import generate
from workspace import CUWIDTH, output

FIRST_SEED = int(os.environ.get("OPTIMISER_SEED", "0"))
KERNELS = int(os.environ.get("OPTIMISER_KERNELS", "400"))
KIND = os.environ.get("OPTIMISER_KIND")
BATCH = 400
IDIOMS = {"arithmetic": arithmetic_kernel, "unrolled_loop": loop_kernel}
# From sm_100 on, nvcc has a newer optimiser.
TARGETS = ["sm_90", "sm_120"]


def judged_sources(seeds, kind=None):
    for kernel, launch in judged(generate(seed, kind, is_compiled=True) for seed in seeds):
        yield Source(kernel.name, kernel.kind, kernel_source(kernel), kernel.assumption, launch)


def sources():
    """All draw on one run of seeds, so that no two kernels share a name."""
    seeds = itertools.count(FIRST_SEED)
    if KIND:
        return map(IDIOMS[KIND], seeds) if KIND in IDIOMS else judged_sources(seeds, KIND)
    with_truth, arithmetic, loops = judged_sources(seeds), map(arithmetic_kernel, seeds), map(loop_kernel, seeds)
    return map(next, itertools.cycle([with_truth] * 5 + [arithmetic] * 2 + [loops]))


def verdicts_by_build(kernels):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "generated.cu"
        source.write_text("\n".join(kernel.text for kernel in kernels))
        builds = {
            "-G": check(CUWIDTH, source, kernels, "--arch=sm_90", "--", "-w", "-G")[0],
            "source": check(CUWIDTH, source, kernels, "--arch=sm_90", "--", "-w")[0],
        }
        for target in TARGETS:
            # With no line information, the PTX does not lead back to its source.
            ptx = Path(folder) / f"{target}.ptx"
            output("nvcc", "-ptx", "-w", f"-arch={target}", source, "-o", ptx)
            builds[target] = check(CUWIDTH, ptx, kernels)[0]
    return builds


class OptimiserTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        kept = [f"{build} agrees" for build in ("source", *TARGETS)]
        columns = ["kernels", "fail", "-G finding", "-G proved", *kept, "wrong proofs", "hidden", "false alarms"]
        cls.tally = Tally(*columns)
        for kernels in batches(sources(), KERNELS, BATCH):
            builds = verdicts_by_build(kernels)
            for kernel in kernels:
                cls.record(kernel, {build: verdicts[kernel.name] for build, verdicts in builds.items()})
        print(cls.tally)

    @classmethod
    def record(cls, kernel, verdicts):
        plain, text = verdicts["-G"], f"{verdicts}\n{kernel.text}"
        cls.tally.count(kernel, "kernels")
        for build, verdict in verdicts.items():
            cls.tally.count(kernel, f"{build} {verdict}")
            if verdict == plain and plain in ("finding", "proved"):
                cls.tally.count(kernel, f"{build} agrees")
        if kernel.failing_launch:
            cls.tally.count(kernel, "fail")
            if "proved" in verdicts.values():
                cls.tally.complain(kernel, "wrong proofs", f"fails with {kernel.failing_launch}, but is {text}")
        if plain == "finding" and "proved" in verdicts.values():
            cls.tally.complain(kernel, "hidden", text)
        if plain == "proved" and "finding" in verdicts.values():
            cls.tally.complain(kernel, "false alarms", text)

    def test_no_build_of_a_failing_kernel_is_proved(self):
        self.tally.require_none("wrong proofs")

    def test_the_optimiser_hides_no_finding_behind_a_proof(self):
        self.tally.require_none("hidden")

    def test_the_optimiser_adds_no_finding_to_a_proved_kernel(self):
        self.tally.require_none("false alarms")

    @unittest.skipIf(KIND or KERNELS < BATCH, "needs the full mix")
    def test_enough_are_decided(self):
        findings, proofs = self.tally.total("-G finding"), self.tally.total("-G proved")
        self.assertGreater(findings, KERNELS / 4)
        self.assertGreater(proofs, KERNELS / 4)
        self.assertGreaterEqual(self.tally.total("source agrees"), 0.95 * (findings + proofs))
        for target in TARGETS:
            self.assertGreaterEqual(self.tally.total(f"{target} agrees"), 0.6 * (findings + proofs), target)


if __name__ == "__main__":
    unittest.main()
