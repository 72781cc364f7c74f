"""No kernel that really fails is proved: compares verdicts on random PTX with an oracle's brute force.
SOUNDNESS_SEED, SOUNDNESS_KERNELS and SOUNDNESS_KIND in the environment choose other kernels, or more."""

import itertools
import os
import tempfile
import unittest
from pathlib import Path

from soundness.campaign import Tally, batches, check, judged, name_of
from soundness.kinds import KINDS, generate
from soundness.oracle import goes_wrong
from soundness.ptx import kernel_ptx, module_ptx
from soundness.run import Undefined

FIRST_SEED = int(os.environ.get("SOUNDNESS_SEED", "0"))
KERNELS = int(os.environ.get("SOUNDNESS_KERNELS", "600"))
KIND = os.environ.get("SOUNDNESS_KIND")
BATCH = 600
FIELD_KEYS = {"name", "offset", "bytes", "kind", "value"}


def check_ptx(program, kernels):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "generated.ptx"
        module.write_text(module_ptx(kernels))
        return check(program, module, kernels)


def table_entry(kernel, witness):
    """The value of every entry, if they are all the same."""
    pointer = next(argument for argument in witness["arguments"] if argument["parameter"] == 1)
    table, size = witness["buffers"][pointer["buffer"]], kernel.inputs["loaded"].bits // 8
    if not table["fields"]:
        return 0
    field = table["fields"][0]
    layout = len(table["fields"]), int(table["record_bytes"]), int(field["offset"]), int(field["bytes"])
    if field.keys() - FIELD_KEYS or layout != (1, size, 0, size):
        raise Undefined
    return int(field["value"])


def oracle_confirms(kernel, witness):
    """Returns None where the oracle cannot run the launch."""
    launch = {parameter.name: int(witness["params"][parameter.name]) for parameter in kernel.parameters}
    launch.update({"gridDim.x": witness["grid"][0], "blockDim.x": witness["block"][0]})
    if any(i.assumed and not i.low <= launch[i.name] <= i.high for i in kernel.inputs.values()):
        return False
    if kernel.has("atomic"):
        return None  # the witness's threads may arrive in another order than the oracle's
    try:
        if "loaded" in kernel.inputs:
            launch["loaded"] = table_entry(kernel, witness)
        return goes_wrong(kernel, launch, witness["block_index"][0], witness["thread_index"][0])
    except Undefined:
        return None


class SoundnessTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        columns = ["kernels", "proved", "undecided", "fail", "fail, found", "wrong proofs"]
        cls.tally = Tally(*columns, "witnesses", "confirmed", "false witnesses")
        cls.refuted = []  # failing kernels that are not proved, for the planted rule
        drawn = judged(generate(seed, KIND) for seed in itertools.count(FIRST_SEED))
        for batch in batches(drawn, KERNELS, BATCH):
            kernels = {kernel.name: kernel for kernel, _ in batch}
            verdicts, findings = check_ptx(os.environ["CUWIDTH"], kernels.values())
            for kernel, launch in batch:
                cls.record_verdict(kernel, launch, verdicts[kernel.name])
            for finding in findings:
                cls.record_witness(kernels[name_of(finding["kernel"])], finding["witness"])
        print(cls.tally)

    @classmethod
    def record_verdict(cls, kernel, launch, verdict):
        cls.tally.count(kernel, "kernels")
        cls.tally.count(kernel, verdict)
        if not launch:
            return
        cls.tally.count(kernel, "fail")
        if verdict == "finding":
            cls.tally.count(kernel, "fail, found")
        if verdict == "proved":
            cls.tally.complain(kernel, "wrong proofs", f"fails with {launch}\n{kernel_ptx(kernel)}")
        elif len(cls.refuted) < BATCH:
            cls.refuted.append(kernel)

    @classmethod
    def record_witness(cls, kernel, witness):
        cls.tally.count(kernel, "witnesses")
        answer = oracle_confirms(kernel, witness)
        if answer:
            cls.tally.count(kernel, "confirmed")
        elif answer is False:
            cls.tally.complain(kernel, "false witnesses", f"is right with {witness}\n{kernel_ptx(kernel)}")

    def test_no_failing_kernel_is_proved(self):
        self.tally.require_none("wrong proofs")

    def test_each_witness_goes_wrong_in_the_oracle_too(self):
        self.tally.require_none("false witnesses")

    @unittest.skipIf(KIND or KERNELS < BATCH, "needs the full mix")
    def test_enough_fail_and_enough_are_decided(self):
        self.assertEqual(
            KINDS.keys() - {kind for kind, row in self.tally.rows.items() if row["fail"]} - {"hashed"}, set()
        )
        self.assertGreaterEqual(3 * self.tally.total("fail"), KERNELS)
        self.assertGreaterEqual(4 * self.tally.total("proved"), KERNELS)
        self.assertGreater(2 * self.tally.total("confirmed"), self.tally.total("witnesses"))

    @unittest.skipUnless("CUWIDTH_UNSOUND" in os.environ, "needs the program with the planted rule")
    def test_a_planted_unsound_rule_is_caught(self):
        verdicts = list(check_ptx(os.environ["CUWIDTH_UNSOUND"], self.refuted)[0].values())
        print(f"with the planted rule, {verdicts.count('proved')} more failing kernels are proved")
        self.assertIn("proved", verdicts)


if __name__ == "__main__":
    unittest.main()
