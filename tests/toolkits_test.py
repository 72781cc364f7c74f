"""cuwidth agrees with the tools around it. `make test-toolkits` runs this under each toolkit that the docs name."""

import json
import os
import re
import shutil
import struct
import unittest
from pathlib import Path

from workspace import ROOT, Workspace, output

DATA = ROOT / "tests" / "data" / "toolkits"
NVCC = Path(shutil.which("nvcc"))
NEWEST_NVCC = Path(os.environ.get("NEWEST_NVCC", NVCC))
PTXAS_HELP = output("ptxas", "--help")
FATBIN_HEADER_BYTES = 16

DIVIDING = """\
.version 8.3
.target sm_80
.address_size 64
MODULE
.visible .entry k(.param .u64 data, .param .u32 d) KERNEL {
    .reg .b32 i, n, q<4>; .reg .b64 at, %wide; .reg .f64 x; .reg .pred p;
    ld.param.u64 at, [data]; ld.param.u32 n, [d]; mov.u32 i, %ctaid.x;
    div.s32 q0, i, n; div.s32 q1, q0, n; rem.s32 q2, q1, n; mad.lo.s32 q3, i, n, q2;
    BODY
    cvt.s64.s32 %wide, q3; add.s64 at, at, %wide;
    cvt.rn.f64.s32 x, i; mul.f64 x, x, x; cvt.rzi.s32.f64 q0, x;
    st.global.u8 [at], q0;
}
"""


def needs(arch):
    return unittest.skipUnless(f"'{arch}'" in PTXAS_HELP, f"this toolkit has no {arch}")


def dividing(**parts):
    return re.sub(r"MODULE|KERNEL|BODY", lambda name: parts.get(name[0].lower(), ""), DIVIDING)


class ToolkitCase(Workspace):
    def tool(self, program, *arguments):
        return self.cuwidth(*arguments, status=0, program=program).stdout

    def read(self, name):
        return (self.folder / name).read_text()

    def tune(self, *arguments, status=0):
        return json.loads(self.cuwidth("tune", "--format=json", "-o", "out.ptx", *arguments, status=status).stdout)

    def launch(self, *arguments):
        self.assertEqual(self.cuwidth("nvcc", "--no-cache", "--", *arguments, status=0).stderr, "")


class HostStepsTest(ToolkitCase):
    def test_host_code_is_read(self):
        kernel = "namespace { __global__ void fill(char *p, int n) { if (n > 0) p[n - 1] = 0; } }\n"
        self.write("k.cu", kernel + "void run(char *p, long count) { fill<<<1, 1>>>(p, count); }\n")
        self.assertEqual([finding["rule"] for finding in self.report_on("k.cu")["findings"]], ["launch-truncation"])


class EmbeddingTest(ToolkitCase):
    def assert_assembles(self, ptx):
        self.write("again.ptx", ptx)
        self.tool("ptxas", "-arch=sm_80", "again.ptx", "-o", "again.cubin")

    def test_the_ptx_that_the_launcher_embeds_is_tuned_and_assembles(self):
        source = ROOT / "tests" / "data" / "tune" / "kernels.cu"
        for arch in ("compute_80", "sm_80"):
            with self.subTest(arch):
                self.launch(f"-arch={arch}", "-w", "-no-compress", "-c", source, "-o", "out.o")
                (ptx,) = re.findall(rb"[^\0]*\.target sm_80[^\0]*", (self.folder / "out.o").read_bytes())
                self.assertIn(b"$cuwidth_", ptx)
                self.assert_assembles(ptx)

    def test_written_ptx_can_lose_its_first_line_as_under_cuda_12(self):
        self.write("d.ptx", dividing())
        self.launch("-arch=compute_80", "-ptx", DATA / "fmad_false_half.cu", "-o", "launched.ptx")
        self.assertIn("$cuwidth_", self.read("launched.ptx"))
        self.assert_assembles(self.read("launched.ptx").partition("\n")[2])
        for arguments, changed in ((["d.ptx"], 1), ([DATA / "faulty.cu", "--arch=sm_80"], 0)):
            self.assertEqual(self.tune(*arguments)["changed"], changed)
            self.assert_assembles(self.read("out.ptx").partition("\n")[2])


class FusingTest(ToolkitCase):
    def packed_opcodes(self, cubin):
        return set(re.findall(r"\bF(?:ADD|MUL|FMA)2\b", self.tool("nvdisasm", "-c", cubin)))

    @needs("sm_100")
    def test_pairs_of_floats_keep_their_rounding(self):
        apart = (DATA / "f32x2_fusing.cu").read_text()
        together = apart.replace(".rn.", ".").replace("unsigned long square,", "unsigned long b = a[i / d], square,")
        self.write("apart.cu", apart)
        self.write("together.cu", together.replace('"l"(a[i / d])', '"l"(b)'))
        for source, opcodes in (("apart.cu", {"FMUL2", "FADD2"}), ("together.cu", {"FFMA2"})):
            with self.subTest(source):
                self.tool(NVCC, "-arch=sm_100", "-cubin", source, "-o", "plain.cubin")
                self.launch("-arch=sm_100", "-cubin", source, "-o", "launched.cubin")
                self.assertEqual(self.packed_opcodes("plain.cubin"), opcodes)
                self.assertEqual(self.packed_opcodes("launched.cubin"), opcodes)
        self.assertEqual(self.tune("together.cu", "--arch=sm_100")["changed"], 1)

    def test_halves_are_fused_only_if_nvcc_lets_ptxas(self):
        source = DATA / "fmad_false_half.cu"
        for flags, fuses in [
            ("", True),
            ("-fmad=false", False),
            ("--fmad false", False),
            ("-fmad=false -fmad=true", True),
            ("-Xptxas -fmad=false -fmad=true", False),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.tune(source, "--", *flags.split())["changed"], 1)
                self.assertEqual("fma.rn.f16" in self.read("out.ptx"), fuses)

    def test_the_launcher_heeds_the_flag_in_the_environment_too(self):
        for flags, appended in ((["-fmad=false"], ""), ([], "-fmad=false")):
            self.environment["NVCC_APPEND_FLAGS"] = appended
            self.launch("-arch=sm_90", *flags, "-ptx", DATA / "fmad_false_half.cu", "-o", "out.ptx")
            self.assertIn("$cuwidth_", self.read("out.ptx"))
            self.assertNotIn("fma.rn.f16", self.read("out.ptx"))

    @unittest.skipUnless("release 13." in output("nvcc", "--version"), "`run` needs CUDA 13")
    def test_a_program_runs_as_it_was_assembled(self):
        source = DATA / "run_fmad_false.cu"
        for flags, printed in (("-O3", "0.000244141\n"), ("-fmad=false", "0\n"), ("-Xptxas=--fmad,false", "0\n")):
            with self.subTest(flags):
                self.tool(NVCC, "-arch=sm_90", "-cudart", "shared", flags, source, "-o", "program")
                self.assertEqual(self.cuwidth("run", "./program", status=0).stdout, printed)
        self.assertEqual(self.cuwidth("run", "--nvcc=-fmad=false", source, status=0).stdout, "0\n")


class UnknownFormsTest(ToolkitCase):
    def test_a_merged_load_has_no_mask_of_a_narrower_one(self):
        masked = '.pragma "used_bytes_mask 7";\nld.global.u32 q{0}, [at+{1}];\n'
        loads = "".join(masked.format(i, 4 * i) for i in range(3)) + "ld.global.u32 i, [at+12];"
        sums = "add.s32 q3, q3, q0; add.s32 q3, q3, q1; add.s32 q3, q3, q2;"
        self.write("d.ptx", dividing(body=loads + sums))
        self.assertEqual(self.tune("d.ptx")["kernels"][0]["merged"], 4)
        loads = re.findall(r'used_bytes_mask 7";\s*(\S+)', self.read("out.ptx"))
        self.assertEqual(loads, ["ld.global.u32"] * 3)  # those of the original body

    def test_nor_does_one_from_nvcc(self):
        self.assertEqual(self.tune(DATA / "used_bytes_merge.cu")["kernels"][0]["merged_into"], 1)
        self.assertNotRegex(self.read("out.ptx"), r'used_bytes_mask 7";\s*(\.loc.*\s*)*ld\S*\.v4\.b32')

    @needs("sm_103a")
    def test_a_second_result_keeps_its_value(self):
        report = self.tune(DATA / "second_result.cu", "--", "-arch=sm_103a")
        self.assertEqual(report["changed"], 0)
        self.assertRegex(report["kernels"][2]["reason"], r"`tcgen05\.ld\.red\..*` is not known")

    def test_what_is_not_known_is_named_and_left_alone(self):
        self.write("d.ptx", dividing(kernel=".maxntid 64", body='.pragma "nounroll"; mov.u32 q1, %clock;'))
        known = self.tune("d.ptx", "--widen", "--demote-fp64")
        self.assertTrue(known["changed"] and known["reworked"][0]["widened"])
        self.assertTrue(known["reworked"][0]["demoted_operations"])
        for parts, named in [
            ({"body": "frob.b32 q1, q3;"}, "`frob.b32`"),
            ({"body": "ld.global.frob.u32 q1, [at];"}, "`ld.global.frob.u32`"),
            ({"body": "add.f32.f16 q1, q1, q1;"}, "`add.f32.f16`"),
            ({"body": "mbarrier.try_wait.phase_type::primary.b64 p, q3, [at], at;"}, "phase_type::primary"),
            ({"body": "popc.b32 q1, q3, q0;"}, "`popc.b32` with 3 operands"),
            ({"body": '.pragma "frob 1";'}, '"frob 1"'),
            ({"kernel": ".blocksareclusters"}, "`.blocksareclusters`"),
            ({"module": '.pragma "frob";'}, '"frob"'),
            ({"module": ".func f() { frob; ret; }", "body": "call f;"}, "`frob`"),
        ]:
            with self.subTest(named):
                self.write("d.ptx", dividing(**parts))
                (kernel,) = self.tune("d.ptx")["kernels"]
                self.assertIn(named, kernel.get("reason", ""))
                original = self.read("out.ptx")
                (kernel,) = self.tune("d.ptx", "--demote-fp64")["reworked"]
                self.assertIn(named, kernel["left_alone"])
                self.assertEqual(self.read("out.ptx"), original)

    def test_so_is_a_new_special_register(self):
        self.write("d.ptx", re.sub(r"\.version \S+", ".version 99.0", dividing(body="mov.u32 q1, %frob;")))
        self.assertEqual(self.tune("d.ptx")["kernels"][0]["reason"], "the special register `%frob` is not known")

    def test_a_fault_beside_an_unknown_form_is_not_widened(self):
        self.write("d.ptx", dividing(body='.pragma "frob";'))
        said = self.cuwidth("tune", "--widen", "d.ptx", "-o", "out.ptx", status=1).stdout
        self.assertRegex(
            said, r'k: its results stay as they are\n  left alone the pragma "frob" is not known\n  remains'
        )


class BinariesTest(ToolkitCase):
    def checked(self, *arguments, status):
        return json.loads(self.cuwidth("check", "--format=json", *arguments, status=status).stdout)

    def verdicts(self, *arguments, status):
        return [(k["input"], k["verdict"], k["target"]) for k in self.checked(*arguments, status=status)["kernels"]]

    def assert_runs_only_on(self, path, gpu, other, built):
        self.write("good.ptx", dividing().replace("add.s64 at, at, %wide;", ""))
        self.assertEqual(self.checked(path, "good.ptx", f"--arch={gpu}", status=0)["findings"], [])
        (finding,) = self.checked(path, "good.ptx", f"--arch={other}", status=1)["findings"]
        self.assertEqual(finding["message"], f"no image runs on {other}: the build has {built}")

    def archive(self, member):
        """With a clean object beside it."""
        self.write("clean.cu", 'extern "C" __global__ void clean(int *x) { x[threadIdx.x] = 0; }')
        self.tool(NVCC, "-arch=sm_90", "-c", "clean.cu")
        self.tool("ar", "rcs", "both.a", member, "clean.o")
        return "both.a"

    def test_cuda_12s_cubins_keep_their_suffix(self):
        self.assert_runs_only_on(DATA / "cuda-12.4-sm_90a.cubin", "sm_90", "sm_100", "sm_90a")
        self.assert_runs_only_on(DATA / "cuda-12.9-sm_100a.cubin", "sm_100", "sm_103", "sm_100a")

    @needs("sm_100f")
    def test_so_do_this_toolkits(self):
        for arch in ("sm_100", "sm_100f", "sm_100a"):
            self.tool(NVCC, f"-arch={arch}", "-cubin", DATA / "faulty.cu", "-o", f"{arch}.cubin")
        self.assert_runs_only_on("sm_100a.cubin", "sm_100", "sm_103", "sm_100a")
        self.assert_runs_only_on("sm_100f.cubin", "sm_103", "sm_120", "sm_100")
        self.assert_runs_only_on("sm_100.cubin", "sm_103", "sm_120", "sm_100")

    def test_concatenated_images_are_read(self):
        shutil.copy(DATA / "cuda-13.5-concat.fatbin", self.folder / "c.fatbin")
        self.assertEqual(self.verdicts("c.fatbin", status=1), [("c.fatbin#1", "finding", "sm_90a")])
        self.assertEqual(
            self.verdicts(self.archive("c.fatbin"), "--arch=sm_100", status=1),
            [("both.a(c.fatbin)#1", "finding", "sm_80"), ("both.a(clean.o)#2", "proved", "sm_90")],
        )
        self.assert_runs_only_on(DATA / "cuda-13.5-concat-code.fatbin", "sm_86", "sm_100", "sm_80, sm_90a")

    @unittest.skipUnless("--concat" in output(NEWEST_NVCC, "--help"), "this nvcc has no --concat; set NEWEST_NVCC")
    def test_so_are_this_toolkits(self):
        targets = [f"-gencode=arch=compute_{n},code=[sm_{n},compute_{n}]" for n in (80, 90)]
        self.tool(NEWEST_NVCC, "--concat", *targets, "-lineinfo", "-c", DATA / "faulty.cu")
        self.assertEqual([k[1] for k in self.verdicts(self.archive("faulty.o"), status=1)], ["finding", "proved"])

    def test_link_time_ir_is_named_unless_ptx_comes_with_it(self):
        self.tool(NVCC, "-arch=lto_90", "-dc", DATA / "faulty.cu")
        skipped, clean = self.checked(self.archive("faulty.o"), status=0)["kernels"]
        self.assertEqual([k["verdict"] for k in (skipped, clean)], ["skipped", "proved"])
        self.assertEqual((skipped["name"], skipped["input"]), ("(unread kernels)", "both.a(faulty.o)#1"))
        self.assertRegex(self.cuwidth("check", "both.a", status=0).stdout, "only as link-time IR")
        self.tool(NVCC, "-gencode=arch=compute_90,code=[lto_90,compute_90]", "-dc", DATA / "faulty.cu")
        self.assertEqual(self.verdicts("faulty.o", status=1), [("faulty.o#1", "finding", "sm_90")])

    def test_an_entry_that_is_not_understood_is_named(self):
        whole = (DATA / "cuda-13.5-concat.fatbin").read_bytes()
        entry, table = FATBIN_HEADER_BYTES, FATBIN_HEADER_BYTES + 64
        for what, at, value, kind in [
            ("a new kind", entry, struct.pack("<H", 512), 512),
            ("a new kind in a concatenation", table + 8, struct.pack("<H", 128), 128),
            ("more images than the table holds", table, struct.pack("<I", 3), 256),
            ("fewer", table, struct.pack("<I", 1), 256),
            ("an image outside the payload", table + 8 + 8, struct.pack("<Q", 1 << 40), 256),
        ]:
            with self.subTest(what):
                self.write("odd.fatbin", whole[:at] + value + whole[at + len(value) :])
                kernels = self.checked("odd.fatbin", "k.ptx", status=1)["kernels"]
                reasons = [k.get("reason") for k in kernels if k["input"] == "odd.fatbin#1"]
                self.assertEqual(reasons[1:], [f"its fat binary has an entry of kind {kind}, which is not understood"])


class ProbeTest(ToolkitCase):
    def test_it_needs_no_list_of_versions_which_cuda_12_lacks(self):
        refusal = """case "$*" in *--list-version*) echo "Unknown option '-list-version'"; exit 255;; esac"""
        self.write("bin/ptxas", f'#!/bin/sh\n{refusal}\nexec "{shutil.which("ptxas")}" "$@"\n').chmod(0o755)
        (self.folder / "bin" / "nvcc").write_text("#!/bin/sh\n")
        (self.folder / "bin" / "nvcc").chmod(0o755)
        self.environment["CUWIDTH_NVCC"] = str(self.folder / "bin" / "nvcc")
        report = json.loads(self.cuwidth("probe", "--format=json", "--no-measure", "--arch=sm_90", status=0).stdout)
        counts = {operation["name"]: operation["instructions"] for operation in report["operations"]}
        self.assertEqual((counts["add.i32"], counts["add.i64"]), (1, 2))


if __name__ == "__main__":
    unittest.main()
