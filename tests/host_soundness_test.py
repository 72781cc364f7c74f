"""No kernel is proved whose launcher lets a failing launch through: compares verdicts on generated pairs of a kernel
and its launchers with an oracle that tries sizes. SOUNDNESS_SEED and SOUNDNESS_KERNELS choose other pairs."""

import itertools
import os
import tempfile
import unittest
from pathlib import Path

from soundness.campaign import Tally, batches, check, name_of
from soundness.launchers import PRELUDE, SHAPES, failing_sizes, fails_with, generate

FIRST_SEED = int(os.environ.get("SOUNDNESS_SEED", "0"))
PAIRS = int(os.environ.get("SOUNDNESS_KERNELS", "150"))
BATCH = 150


def check_pairs(pairs):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "generated.cu"
        source.write_text(PRELUDE + "".join(pair.source() for pair in pairs))
        return check(os.environ["CUWIDTH"], source, pairs, "--arch=sm_90", reads_host=True)


class HostSoundnessTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        columns = ["pairs", "proved", "undecided", "fail", "wrong proofs", "witnesses", "false witnesses"]
        cls.tally = Tally(*columns)
        for batch in batches(map(generate, itertools.count(FIRST_SEED)), PAIRS, BATCH):
            pairs = {pair.name: pair for pair in batch}
            verdicts, findings = check_pairs(batch)
            # A finding of a launch rule is the host's, and leaves the kernel's verdict as it is.
            for pair in batch:
                cls.record_verdict(pair, verdicts[pair.name])
            for finding in findings:
                if "host" in finding and not finding["rule"].startswith("launch-"):
                    cls.record_witness(pairs[name_of(finding["kernel"])], finding["host"])
        print(cls.tally)

    @classmethod
    def record_verdict(cls, pair, verdict):
        cls.tally.count(pair, "pairs")
        cls.tally.count(pair, verdict)
        if sizes := failing_sizes(pair):
            cls.tally.count(pair, "fail")
            if verdict == "proved":
                cls.tally.complain(pair, "wrong proofs", f"fails with {sizes}\n{pair.source()}")

    @classmethod
    def record_witness(cls, pair, host):
        cls.tally.count(pair, "witnesses")
        guard = next(guard for i, guard in enumerate(pair.guards) if pair.launcher(i) == host["entries"][0])
        sizes = {name: int(host["inputs"].get(name, 1)) for name in ("a", "b", "c", "mode")}
        if not fails_with(pair, guard, sizes, least_overshoot=0):
            cls.tally.complain(pair, "false witnesses", f"is right with {sizes}\n{pair.source()}")

    def test_no_failing_pair_is_proved(self):
        self.tally.require_none("wrong proofs")

    def test_each_witness_goes_wrong_in_the_oracle_too(self):
        self.tally.require_none("false witnesses")

    def test_enough_fail_and_enough_are_decided(self):
        self.assertEqual({kind for kind, row in self.tally.rows.items() if row["fail"] and row["proved"]}, set(SHAPES))
        self.assertGreaterEqual(3 * self.tally.total("fail"), PAIRS)
        self.assertGreaterEqual(3 * self.tally.total("proved"), PAIRS)
        self.assertGreaterEqual(2 * self.tally.total("witnesses"), self.tally.total("fail"))
