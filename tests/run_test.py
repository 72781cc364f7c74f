"""`cuwidth run`: its diagnostics, the runtime library, single kernels and witnesses, and what it refuses."""

import json
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from workspace import CUWIDTH, ROOT, Workspace, class_folder

DATA = ROOT / "tests" / "data" / "run"
FAILED, NEVER_ENDS = 125, 124


def marked(source, name):
    lines = (DATA / source).read_text().splitlines()
    return f"{source}:{next(number for number, line in enumerate(lines, 1) if line.endswith(f'// {name}'))}"


def nvcc(*arguments):
    subprocess.run(["nvcc", "-w", *arguments], check=True)


class DiagnosticsTest(Workspace):
    @classmethod
    def setUpClass(cls):
        folder = class_folder(cls)
        cls.program = folder / "faults"
        # Its own search path leads to NVIDIA's runtime, and must not win.
        libraries = Path(shutil.which("nvcc")).resolve().parent.parent / "lib64"
        linking = ["-cudart", "shared", "-Xlinker", f"--disable-new-dtags,-rpath={libraries}"]
        nvcc("-O2", "-g", "-lineinfo", "-arch=compute_90", *linking, DATA / "faults.cu", "-o", cls.program)

    def mode(self, name, *options, status=0):
        return self.cuwidth("run", *options, self.program, name, status=status)

    def assert_diagnosed(self, done, kind, name, *phrases):
        self.assertEqual(re.findall(r"^cuwidth: ([\w-]+):", done.stderr, re.MULTILINE), [kind], done.stderr)
        self.assertRegex(done.stderr, rf"(-->|the other:) .*{marked('faults.cu', name)}\b")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def test_bad_accesses_are_located_and_become_cudas_errors(self):
        allocation = marked("faults.cu", "allocation")
        for name, kind, error, phrases in [
            ("past_end", "out-of-bounds", "IllegalAddress", ["at byte 400 ", "thread 100 of block 0", allocation]),
            ("freed", "use-after-free", "IllegalAddress", [f"{allocation}, freed at"]),
            ("misaligned", "misaligned-access", "MisalignedAddress", ["16 bytes"]),
            ("wild", "out-of-bounds", "IllegalAddress", ["not device memory"]),
            ("shared_end", "out-of-bounds", "IllegalAddress", ["byte 32 of the 32 bytes of shared memory"]),
        ]:
            with self.subTest(name):
                done = self.mode(name)
                self.assert_diagnosed(done, kind, name, *phrases)
                self.assertEqual(done.stdout, f"cudaError{error} 0\n")

    def test_the_hosts_faults(self):
        self.assert_diagnosed(self.mode("long_copy"), "out-of-bounds", "long_copy", "800 bytes")
        self.assert_diagnosed(self.mode("unnoticed"), "failed-launch", "unnoticed", "blockDim.x is 2000")
        self.assertEqual(self.mode("noticed").stderr, "")

    def test_check_adds_races_wraps_and_uninitialised_reads(self):
        for name, kind, phrase in [
            ("race", "data-race", "__syncthreads()"),
            ("blocks_race", "data-race", "the other: thread 0 of block 0"),
            ("unset", "uninitialised-read", "byte 36 "),
            ("wrap", "integer-overflow", "byte 0 of an allocation instead of byte 4294967296"),
        ]:
            with self.subTest(name):
                self.assertEqual(self.mode(name).stderr, "")
                self.assert_diagnosed(self.mode(name, "--check"), kind, name, phrase)

    def test_check_passes_sound_code(self):
        self.assertEqual(self.mode("sound", "--check", "--error-exitcode=9").stderr, "")

    def test_a_buffer_of_100_gib_works(self):
        self.assertEqual(self.mode("wrap").stdout, "1 cudaSuccess 0\n")

    def test_what_never_ends_is_stopped(self):
        self.assert_diagnosed(self.mode("deadlock", status=NEVER_ENDS), "deadlock", "deadlock")
        self.assert_diagnosed(self.mode("endless", "--timeout=2", status=NEVER_ENDS), "timeout", "endless")
        asleep = self.mode("asleep", "--timeout=2", status=NEVER_ENDS)
        self.assertIn("in the host's code", asleep.stderr)
        self.assertEqual(asleep.stdout, "asleep\n")

    def test_what_is_not_supported_stops_the_run(self):
        done = self.mode("graph", "--error-exitcode=9", status=FAILED)
        self.assert_diagnosed(done, "unsupported", "graph", "cudaGraphCreate")
        self.assert_diagnosed(self.mode("unsupported", status=FAILED), "unsupported", "unsupported", "multimem")

    def test_streams_arguments_and_status_pass_through(self):
        done = self.cuwidth("run", self.program, "echo", "--check", status=42, input="x")
        self.assertEqual(done.stdout, "--check x\n")
        self.mode("abort", status=128 + signal.SIGABRT)
        self.mode("past_end", "--error-exitcode=9", status=9)

    def test_a_gpu_that_the_program_was_not_built_for(self):
        self.assertIn("built for compute_90, and the GPU is sm_80", self.mode("race", "--arch=sm_80").stderr)


class RuntimeTest(Workspace):
    def test_api(self):
        source = self.write("dossier é $(x)/api.cu", (DATA / "api.cu").read_bytes())
        done = self.cuwidth("run", "--nvcc=--default-stream per-thread", source, status=0)
        self.assertEqual(done.stdout, "host\ndevice\ndone\n")

    def test_library_exports_only_cuda_and_needs_no_solver(self):
        library = CUWIDTH.parent / "runtime" / "libcudart.so.13"
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
        symbols = {line.split()[-1] for line in listing.splitlines()} - {"libcudart.so.13"}
        self.assertIn("cudaMemcpy_ptds@@libcudart.so.13", symbols)
        self.assertEqual([name for name in symbols if not re.fullmatch(r"_*cuda\w+@@libcudart.so.13", name)], [])
        self.assertNotIn("z3", subprocess.check_output(["readelf", "--dynamic", library], text=True))

    def test_programs_that_cannot_run_are_told_what_to_do(self):
        source = self.write("one.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
        nvcc(source, "-o", self.folder / "static")
        self.write("blas.c", "int cublasCreate_v2(void) { return 0; }\n")
        self.write("main.c", "int cublasCreate_v2(void);\nint main(void) { return cublasCreate_v2(); }\n")
        self.write("blas.cu", 'extern "C" int cublasCreate_v2();\nint main() { return cublasCreate_v2(); }\n')
        subprocess.run(["cc", "-shared", "blas.c", "-o", "libcublas.so"], cwd=self.folder, check=True)
        subprocess.run(["cc", "main.c", "-L.", "-lcublas", "-o", "blas"], cwd=self.folder, check=True)
        self.write("broken.cu", "int main() { return x; }\n")
        for arguments, phrase in [
            (["static"], "-cudart shared"),
            (["--nvcc=-gencode arch=compute_90,code=sm_90", "one.cu"], "no PTX for sm_90"),
            (["blas"], "needs cuBLAS"),
            (["blas.cu"], "needs cuBLAS"),
            (["broken.cu"], '"x" is undefined'),
            (["true"], "does not load libcudart"),
            (["main.c"], "is not a .cu file"),
            (["missing.cu"], "no such file"),
            (["--nvcc=-D$(x)", "one.cu"], "hand to a shell"),
            (["--timeout=soon", "one.cu"], "number of seconds"),
            (["--fast", "one.cu"], "unknown option"),
            ([], "name the program"),
        ]:
            with self.subTest(arguments):
                self.assertIn(phrase, self.cuwidth("run", *arguments, status=FAILED).stderr)


class SingleKernelTest(Workspace):
    @classmethod
    def setUpClass(cls):
        folder = class_folder(cls)
        cls.ptx = folder / "kernels.ptx"
        nvcc("-ptx", "-lineinfo", "-arch=sm_100", DATA / "kernels.cu", "-o", cls.ptx)

    def kernel(self, options, *arguments, status=0):
        return self.cuwidth("run", *options.split(), self.ptx, *arguments, status=status)

    def test_arguments(self):
        self.write("y.bin", bytes.fromhex("0000803f") * 3)
        done = self.kernel("--kernel axpy --block 3", "-0.5", "f32[3]=index", "f32[3]=@y.bin")
        self.assertEqual(done.stdout, "argument 2, f32[3]: 0 1 2\nargument 3, f32[3]: 1 0.5 0\n")
        done = self.kernel("--kernel number --grid 1,2 --block 2", "{s16:-7 s32[6]=8,9}")
        self.assertEqual(done.stdout, "argument 1, s32[6]: -7 -7 -6 -6 8 9\n")

    def test_a_fault_names_the_argument(self):
        done = self.kernel("--kernel axpy --block 4", "1", "f32[4]", "f32[3]", status=1)
        self.assertRegex(done.stderr, r"thread 3 of block 0(.|\n)*12 bytes at \w+, argument 3")

    def test_bad_arguments(self):
        for options, arguments, phrase in [
            ("", [], "choose a kernel"),
            ("--kernel none", [], "axpy"),
            ("--kernel axpy", ["1"], "takes (float, const float *, float *)"),
            ("--kernel axpy", ["one", "0", "0"], "not a number"),
            ("--kernel axpy", ["f64:1", "0", "0"], "8 bytes, and the parameter 4"),
            ("--kernel axpy", ["1", "f32[", "0"], "expected a buffer"),
            ("--kernel number", ["{s16:70000 u64:0}"], "does not fit"),
            ("--kernel axpy --block 2000", ["1", "0", "0"], "blockDim.x"),
            ("--witness missing.json", [], "missing.json"),
        ]:
            with self.subTest(phrase):
                self.assertIn(phrase, self.kernel(options, *arguments, status=FAILED).stderr)

    def test_a_witness_reads_what_it_wrote_to_a_local_array(self):
        for filled, is_reported in [("true", False), ("n == -77", True)]:
            with self.subTest(filled):
                self.write(
                    "local.cu",
                    "__global__ void k(int *out, int n, int w) {\n"
                    "    int a[8], t = blockIdx.x * blockDim.x + threadIdx.x;\n"
                    f"    for (int i = 0; i < 8; i++) if ({filled}) a[i] = i * n;\n"
                    "    out[t * w] = a[(t + n) & 7];\n"
                    "}\n",
                )
                self.cuwidth("check", "--format=json", "--fail-on=never", "-o", "report.json", "local.cu", status=0)
                done = self.cuwidth("run", "--check", "--witness=report.json", status=1)
                self.assertEqual("a read of a local variable" in done.stderr, is_reported, done.stderr)

    def test_witnesses_go_wrong_as_check_says(self):
        self.cuwidth("check", "--format=json", "--fail-on=never", "-o", "report.json", self.ptx, status=0)
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        for name in ("clear", "gather", "cut_group", "cut_half"):
            with self.subTest(name):
                number, finding = next((n, f) for n, f in enumerate(findings, 1) if f["kernel_name"] == name)
                options = ["--witness=report.json", f"--finding={number}", "--error-exitcode=9"]
                done = self.cuwidth("run", *options, status=9)
                self.assertIn(
                    f"is {finding['witness']['actual']}, and should be {finding['witness']['exact']}", done.stderr
                )
                self.assertIn(f"kernels.cu:{finding['line']},", done.stderr)


if __name__ == "__main__":
    unittest.main()
