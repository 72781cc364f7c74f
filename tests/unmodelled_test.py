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


def in_ptx(statement):
    return f'({{ unsigned r; asm volatile("{statement};" : "=r"(r) : "r"(v)); r; }})'


# Each gives `v` back, or nearly, by an operation that has no meaning in exact arithmetic.
BOUNDED_CARRIERS = {
    "lop3": in_ptx("lop3.b32 %0, %1, 0, 0, 0xfe"),
    "shf": "__funnelshift_r(v, 0, n & 1)",
    "prmt": "__byte_perm(v, 0, 0x3214)",
    "prmt_of_second": "__byte_perm(0, v, 0x7650)",
    "prmt_by_register": "__byte_perm(v, 0, n)",
    "bfi": in_ptx("bfi.b32 %0, 0, %1, 0, %%laneid"),
    "carry": in_ptx("add.cc.u32 %0, %1, 0"),
    "sad": "__usad(v, 0, 0)",
    "sad_addend": "__usad(n & 1, 0, v)",
    "dp4a": "__dp4a(n, 1u, v)",
    "add_sat": in_ptx("add.sat.s32 %0, %1, 0"),
    "warp_sum": "__reduce_add_sync(1, v)",
    "warp_or": "__reduce_or_sync(1, v)",
}
CARRIERS = BOUNDED_CARRIERS | {
    "shf_left": "__funnelshift_l(0, v, n & 1)",
    "vadd": in_ptx("vadd.u32.u32.u32 %0, %1, 0"),
}
USES = {"remainder": "x[w % 1000] = 1;", "upper_bits": "x[w >> 20] = 1;", "widened": "*(size_t *)x = w;"}
USES_OF_SIZES = USES | {"test": "if (w == n) *x = 1;", "stored": "*(unsigned *)x = w;", "float": "*(float *)x = w;"}


class UnmodelledTest(Workspace):
    def test_addresses_and_results_are_seen(self):
        expected = {name: outcome for outcome, name in re.findall(r"// (\S+)\nKERNEL (\w+)", SOURCE.read_text())}
        arguments = ("--format=json", "--fail-on=never", "--", "-arch=sm_103a")
        report = json.loads(self.cuwidth("check", SOURCE, *arguments, status=0).stdout)
        outcomes = {kernel["name"]: kernel["verdict"] for kernel in report["kernels"]}
        outcomes.update({finding["kernel"]: finding["rule"] for finding in report["findings"]})
        self.assertEqual(outcomes, expected)

    def proved_among(self, value, carriers, uses):
        kernels = [
            f"__global__ void {carrier}_{use}(char *x, const unsigned *ids, unsigned cols, unsigned n)\n"
            f"{{ unsigned v = {value}, w = {carriers[carrier]}; {uses[use]} }}\n"
            for carrier in carriers
            for use in uses
        ]
        report = self.report_on(self.write("carried.cu", "".join(kernels)), "--arch=sm_90")
        self.assertEqual(len(report["kernels"]), len(kernels))
        return [kernel["name"] for kernel in report["kernels"] if kernel["verdict"] == "proved"]

    def test_a_wrap_is_not_lost_in_an_operation_without_exact_meaning(self):
        self.assertEqual(self.proved_among("blockIdx.x * cols", CARRIERS, USES_OF_SIZES), [])
        self.assertEqual(self.proved_among("ids[blockIdx.x] * cols", CARRIERS, USES | {"index": "x[w] = 1;"}), [])
        # A hash that has become a number does not excuse it, nor does an upper half that goes elsewhere.
        self.assertEqual(self.proved_among("blockIdx.x * cols + (n * 2654435761u >> 30)", CARRIERS, USES), [])
        beside_upper = "(x[__umulhi(blockIdx.x, cols) & 1] = 0, blockIdx.x * cols)"
        self.assertEqual(self.proved_among(beside_upper, {"prmt": CARRIERS["prmt"]}, USES), [])
        # It fits 32 bits, but not with a sign.
        self.assertEqual(self.proved_among("(cols & 65535) * 65536", CARRIERS, {"signed": "x[(int)w] = 1;"}), [])

    def test_such_an_operation_is_harmless_on_small_values_on_data_and_under_a_mask(self):
        for value, carriers, uses in [
            ("threadIdx.x * 4", BOUNDED_CARRIERS, USES_OF_SIZES),
            ("ids[blockIdx.x] * 3", CARRIERS, {"stored": USES_OF_SIZES["stored"], "mask": "x[w & 1023] = 1;"}),
        ]:
            with self.subTest(value):
                self.assertEqual(len(self.proved_among(value, carriers, uses)), len(carriers) * len(uses))

    def test_halves_that_are_joined_must_be_whole(self):
        faults = {
            "packed": "mul.lo.u32 low, %1, %2; mov.b32 high, 0",
            "upper_unused": "mul.lo.u32 low, %1, %2; mul.hi.u32 high, %1, %2; st.u8 [8], high; mov.b32 high, 0",
            "carried": "mul.lo.u32 low, %1, %2; add.cc.u32 low, low, %1; addc.u32 high, 0, 0",
            "multiplied": "mad.lo.cc.u32 low, %1, %2, %1; addc.u32 high, 0, 0",
        }
        whole = {
            "whole_product": "mul.lo.u32 low, %1, %2; mul.hi.u32 high, %1, %2",
            "whole_chain": "mad.lo.cc.u32 low, %1, %2, %1; madc.hi.u32 high, %1, %2, 0",
        }
        kernels = [
            f'__global__ void {name}(char *x, unsigned cols) {{ size_t at; asm("{{ .reg .b32 low, high; {halves}; '
            f'mov.b64 %0, {{low, high}}; }}" : "=l"(at) : "r"(blockIdx.x), "r"(cols)); x[at] = 1; }}\n'
            for name, halves in (faults | whole).items()
        ]
        report = self.report_on(self.write("halves.cu", "".join(kernels)))
        proved = {kernel["name"]: kernel["verdict"] == "proved" for kernel in report["kernels"]}
        self.assertEqual(proved, dict.fromkeys(faults, False) | dict.fromkeys(whole, True))

    def test_what_is_not_known_is_named_and_never_proved(self):
        put = "fabric.try_put.async.shared::cta.relaxed.sys.b128"
        for name, statement in {put: f"{put} [%r, %rd], [%r], 16, [%r];", ".future": ".future 1 2"}.items():
            self.write("k.ptx", PTX.replace("STATEMENT", statement))
            (kernel,) = self.report(status=0)["kernels"]
            self.assertEqual(kernel["verdict"], "undecided")
            self.assertIn(f"`{name}`", kernel["reason"])
        self.write("k.ptx", PTX.replace("STATEMENT", ".loc_intermediate 1 7 1"))
        self.assertEqual(self.report(status=0)["kernels"][0]["verdict"], "proved")
