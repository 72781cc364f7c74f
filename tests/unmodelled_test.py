"""What the checker makes of instructions whose results are not computed, and of those that are not known."""

import json
import re

from workspace import ROOT, Workspace

SOURCE = ROOT / "tests" / "data" / "unmodelled.cu"
PTX = """.version 9.5
.target sm_100
.address_size 64
.entry k(.param .u64 p) { .reg .b64 %rd; .reg .b32 %r; ld.param.u64 %rd, [p]; st.global.u32 [%rd], 1;
STATEMENT
ret; }
"""


class UnmodelledTest(Workspace):
    def test_addresses_and_results_are_seen(self):
        expected = {name: outcome for outcome, name in re.findall(r"// (\S+)\nKERNEL (\w+)", SOURCE.read_text())}
        arguments = ("--format=json", "--fail-on=never", "--", "-arch=sm_103a")
        report = json.loads(self.cuwidth("check", SOURCE, *arguments, status=0).stdout)
        outcomes = {kernel["name"]: kernel["verdict"] for kernel in report["kernels"]}
        outcomes.update({finding["kernel"]: finding["rule"] for finding in report["findings"]})
        self.assertEqual(outcomes, expected)

    def test_what_is_not_known_is_named_and_never_proved(self):
        put = "fabric.try_put.async.shared::cta.relaxed.sys.b128"
        for name, statement in {put: f"{put} [%r, %rd], [%r], 16, [%r];", ".future": ".future 1 2"}.items():
            self.write("k.ptx", PTX.replace("STATEMENT", statement))
            (kernel,) = self.report(status=0)["kernels"]
            self.assertEqual(kernel["verdict"], "undecided")
            self.assertIn(f"`{name}`", kernel["reason"])
        self.write("k.ptx", PTX.replace("STATEMENT", ".loc_intermediate 1 7 1"))
        self.assertEqual(self.report(status=0)["kernels"][0]["verdict"], "proved")
