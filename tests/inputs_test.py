"""Every kind of input is read, and a bad one is named with its cause."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

from workspace import CUWIDTH

TRITON = Path(__file__).resolve().parent / "cases" / "triton" / "loop_step"
TRITON_SAMPLES = Path(__file__).resolve().parent / "data" / "triton"

KERNEL = 'extern "C" __global__ void NAME(int *out) { out[threadIdx.x] = 1; }\n'
PTX = """.version 8.0
.target sm_90a
.address_size 64
.entry k(.param .u64 p) { .reg .b64 %rd; ld.param.u64 %rd, [p]; st.global.u64 [%rd], %rd; ret; }
"""
SIDED = """struct Job {
#ifdef __CUDA_ARCH__
    int scratch;
#endif
    int count;
};
static __global__ void run(Job *job) { job->count = 0; }
int main() { run<<<1, 1>>>(nullptr); }
"""
PLAIN_CHAR = """#define BODY { table[ids[threadIdx.x] * 16777216] = 0; }
typedef char Id;
__global__ void mangled(const char *ids, char *table) BODY
extern "C" __global__ void unmangled(const Id *ids, char *table) BODY
__global__ void spelt(const signed char *ids, char *table) BODY
"""
DRIVER = """int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = attribute == 75 ? 8 : 6; return 0; }
"""


def kernel(name):
    return KERNEL.replace("NAME", name)


class InputsCase(unittest.TestCase):
    def setUp(self):
        root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, root)
        self.folder, self.temporary = root / "work", root / "temporary"
        self.folder.mkdir()
        self.temporary.mkdir()
        self.environment = dict(
            os.environ, TMPDIR=str(self.temporary), XDG_CACHE_HOME=str(root / "cache"), CUDA_VISIBLE_DEVICES=""
        )

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def build(self, command):
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)

    def check(self, *arguments, status=0, program=CUWIDTH):
        command = [program, "check", "--format", "json", *arguments]
        run = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertEqual(list(self.temporary.iterdir()), [])
        self.errors = run.stderr
        return json.loads(run.stdout)

    def assert_kernels(self, report, expected, fields=("name", "target")):
        self.assertEqual([" ".join(k[field] for field in fields) for k in report["kernels"]], expected)

    def assert_refused(self, causes):
        """Checks the files together with a good one, whose result must survive."""
        self.write("good.ptx", PTX)
        report = self.check(*causes, "good.ptx", status=2)
        self.assertIn("good.ptx", [k["input"] for k in report["kernels"]])
        for name, cause in causes.items():
            self.assertRegex(self.errors, rf"\b{name}\b.*{cause}")


class SourcesTest(InputsCase):
    def test_the_target_is_that_of_the_flags_then_arch_then_sm_90(self):
        self.write("a.cu", "#if __CUDA_ARCH__ >= 800\n" + kernel("newer") + "#else\n" + kernel("older") + "#endif\n")
        both = ["-gencode", "arch=compute_75,code=sm_75", "-gencode", "arch=compute_80,code=sm_80"]
        self.assert_kernels(self.check("a.cu"), ["newer sm_90"])
        self.assert_kernels(self.check("a.cu", "--arch", "sm_75"), ["older sm_75"])
        self.assert_kernels(self.check("a.cu", "--arch", "sm_86", "--", *both), ["newer sm_80"])
        self.assert_kernels(self.check("a.cu", "--arch", "sm_75", "--", *both), ["older sm_75"])

    def test_plain_char_has_the_sign_that_the_build_gives_it(self):
        self.write("a.cu", PLAIN_CHAR)
        compiler = self.write("unsigned-g++", '#!/bin/sh\nexec g++ -funsigned-char "$@"\n')
        compiler.chmod(0o755)
        fields = ("name", "verdict")
        for flags in (["-Xcompiler", "-fsigned-char,-funsigned-char"], ["-ccbin", str(compiler)]):
            report = self.check("a.cu", "--fail-on=warning", "--", *flags, status=1)
            self.assert_kernels(report, ["mangled finding", "unmangled finding", "spelt proved"], fields)
        self.write("signed-g++", '#!/bin/sh\nexec g++ -fsigned-char "$@"\n').chmod(0o755)
        report = self.check("a.cu", "--", "-ccbin", str(self.folder / "signed-g++"))
        self.assert_kernels(report, ["mangled proved", "unmangled proved", "spelt proved"], fields)

    def test_odd_paths_and_line_ends_change_nothing(self):
        odd = "é $(touch ran) `touch ran`"
        self.write(f"{odd}/near.h", "")
        self.write(f"{odd}/include/far.h", "")
        text = '\ufeff#include "near.h"\n#include <far.h>\n' + kernel("k")
        self.write(f"{odd}/{odd}.cu", text.replace("\n", "\r\n"))
        report = self.check(odd, "--", "-I", f"{odd}/include")
        self.assertEqual([(k["name"], k["file"], k["line"]) for k in report["kernels"]], [("k", f"{odd}/{odd}.cu", 3)])
        self.check(odd, "--", "-DX=$(touch ran)", status=2)
        self.assertIn("X=$(touch ran)", self.errors)
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_bad_files_are_named(self):
        self.write("empty.cu", "")
        self.write("empty.ptx", "")
        self.write("binary.cu", b"\x7fELF\0\0")
        self.write("wide.cu", kernel("k").encode("utf-16"))
        self.write("cut.ptx", PTX[:-5])
        self.write("broken.cu", "\n\nint x = ;\n")
        self.write("lacking.cu", "#include <torch/absent.h>\n")
        self.write("template.cu", "template <class T> __global__ void fill(T *out) {}\n")
        self.write("notes.txt", "words")
        (self.folder / "bare").mkdir()
        self.assert_refused(
            {
                "missing.cu": "No such file",
                "empty.cu": "empty",
                "empty.ptx": "",
                "binary.cu": "binary",
                "wide.cu": "UTF-16",
                "cut.ptx": ":4",
                "broken.cu": r"\(3\)",
                "lacking.cu": r"\n.*torch/absent.h: No such(.|\n)*give --torch",
                "template.cu": r"instantiate(.|\n)*template __global__ void fill<",
                "notes.txt": "is not a",
                "bare": "holds no",
            }
        )

    def test_without_nvcc_ptx_is_still_checked(self):
        self.write("a.cu", kernel("k"))
        self.write("b.ptx", PTX)
        program = shutil.copy(CUWIDTH, self.folder.parent)
        self.environment.update(PATH="", CUDA_HOME="", CUDA_PATH="", CUWIDTH_NVCC="")
        self.assert_kernels(self.check(".", status=2, program=program), ["k sm_90a"])
        self.assertRegex(self.errors, "a.cu: nvcc was not found. Install")

    def test_extensions_may_be_in_upper_case(self):
        self.write("in/A.CU", kernel("from_source"))
        self.write("in/B.PTX", PTX)
        for inputs in (["in"], ["in/A.CU", "in/B.PTX"]):
            self.assert_kernels(self.check(*inputs), ["from_source sm_90", "k sm_90a"])

    def test_a_triton_cache_gives_names(self):
        for extension in ("ptx", "ttir", "json"):
            self.write(f"cache/HASH/other.{extension}", (TRITON / f"repaired.{extension}").read_bytes())
        self.write("cache/HASH/__grp__other.json", "{}")
        report = self.check("cache", "--assume", "repaired: row_stride < 4096")
        self.assert_kernels(report, ["repaired cache/HASH/other.ptx"], ("name", "input"))

    def test_the_gpu_that_is_present_counts_unless_arch_names_another(self):
        self.write("driver.c", DRIVER)
        self.write("a.ptx", PTX)
        self.build("cc -shared -fPIC driver.c -o libcuda.so.1")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        self.check("a.ptx", "--arch", "sm_90", "--fail-on", "warning", status=0)
        (finding,) = self.check("a.ptx", status=1)["findings"]
        self.assertEqual(finding["rule"], "arch-mismatch")
        self.assertIn("-gencode arch=compute_86,code=sm_86", finding["fix"])


class DatabaseTest(InputsCase):
    def test_entries_of_every_style_are_read_and_nothing_is_written(self):
        self.write("src/named.h", KERNEL)
        for name in ("a.cu", "b.cpp", "c.cu"):
            self.write(f"src/{name}", "#include <named.h>\n")
        self.write("src/no_kernel.cu", "int x;\n")
        self.write("my build/flags.rsp", '-I"../src"\r\n')
        cmake = (
            "ccache /gone/bin/nvcc -forward-unknown-to-host-compiler --options-file flags.rsp -DNAME=cmake -keep "
            '"--generate-code=arch=compute_75,code=[sm_75]" -gencode arch=compute_80,code=sm_80 -Werror all-warnings '
            '-Xcompiler "-fPIC -MD -MF host.d" -MD -MT a.o -MF a.d -x cu -c ../src/a.cu -o a.o'
        )
        clang = "/gone/clang++ -x cuda --cuda-gpu-arch=sm_86 @flags.rsp -DNAME=clang -std=gnu++17 -fPIC -c ../src/b.cpp"
        entries = [
            {"file": "../src/a.cu", "command": cmake},
            {"file": "../src/a.cu", "command": cmake.replace("a.o", "again.o")},
            {"file": "../src/b.cpp", "arguments": clang.split()},
            {
                "file": "../src/c.cu",
                "arguments": ["env", "X=1", "nvcc", "-I../src", "-DNAME=bear", "-dc", "../src/c.cu"],
            },
            {"file": "../src/no_kernel.cu", "command": "nvcc -c ../src/no_kernel.cu"},
            {"file": "host.cpp", "command": "c++ -c host.cpp"},
        ]
        entries = [dict(entry, directory=str(self.folder / "my build")) for entry in entries]
        self.write("my build/compile_commands.json", "\ufeff" + json.dumps(entries))
        before = sorted(self.folder.rglob("*"))
        expected = ["cmake sm_80 src/a.cu", "clang sm_86 src/b.cpp", "bear sm_90 src/c.cu"]
        self.assert_kernels(self.check("my build"), expected, ("name", "target", "input"))
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def test_the_flags_of_bazel_reach_nvcc(self):
        self.write("lib/k.cu", '#include "lib/k.h"\n#include <late.h>\n' + KERNEL)
        self.write("out/lib/k.h", "#define SECOND(a, b) b\n")
        self.write("after/late.h", "static_assert(FROM_MACROS);\n")
        self.write("macros.h", "#define FROM_MACROS 1\n")
        flags = "-x cuda --cuda-gpu-arch=sm_80 -iquote . -iquoteout -idirafter after -imacros macros.h -std=gnu++2a"
        more = ["-DNAME=SECOND(no,yes)", '-D__DATE__="redacted"', "-nvcc_options=relaxed-constexpr", "-fgpu-rdc"]
        words = ["crosstool_wrapper_driver_is_not_gcc", *flags.split(), *more, "-c", "lib/k.cu"]
        self.write("compile_commands.json", json.dumps([{"directory": ".", "file": "lib/k.cu", "arguments": words}]))
        self.assert_kernels(self.check("."), ["yes sm_80"])

    def test_damage_is_named(self):
        entry = {"directory": ".", "file": "a.cu", "command": "nvcc @loop.rsp a.cu"}
        self.write("a.cu", kernel("k"))
        self.write("loop.rsp", "@loop.rsp")
        self.write("cut.json", '[\n{"file": ')
        self.write("object.json", "{}")
        self.write("host.json", json.dumps([dict(entry, file="a.c", command="cc a.c")]))
        self.write("entry.json", json.dumps([entry, {"file": "b.cu"}]))
        self.assert_refused(
            {"cut.json": "line 2", "object.json": "not a compilation", "host.json": "no entry", "entry.json": "entry 2"}
        )
        self.assertRegex(self.errors, "a.cu.*loop.rsp.*without end")


class TritonTest(InputsCase):
    def test_signs_come_from_the_operations(self):
        for version in ("3.1", "3.9"):
            report = self.check(TRITON_SAMPLES / version, "--fail-on=warning", status=1)
            verdicts = ["byte_id finding", "signed_id proved", "unsigned_start proved"]
            self.assert_kernels(report, verdicts, ("name", "verdict"))
            self.assertEqual([finding["rule"] for finding in report["findings"]], ["index-overflow"])

    def test_gluon_has_its_facts_in_another_file(self):
        self.assert_kernels(self.check(TRITON_SAMPLES / "gluon"), ["copy_row proved"], ("name", "verdict"))
        shutil.copy(TRITON_SAMPLES / "gluon" / "copy_row.ptx", self.folder)
        report = self.check("copy_row.ptx", "--fail-on=warning", status=1)
        self.assertEqual({finding["rule"] for finding in report["findings"]}, {"misaligned-access"})


class BinariesTest(InputsCase):
    def fat_binary(self, mode):
        """Holds PTX alone, so that its image's header starts at byte 16."""
        self.write("k.ptx", PTX + "".join(f".global .u32 filler_{i};\n" for i in range(400)))
        self.build(f"fatbinary -64 --compress-mode={mode} --create={mode}.fatbin --image3=kind=ptx,sm=90a,file=k.ptx")
        return (self.folder / f"{mode}.fatbin").read_bytes()

    def test_every_container_is_read(self):
        self.write("a.cu", kernel("with_ptx"))
        self.write("b.cu", kernel("without_ptx"))
        self.build("nvcc -dc -arch=sm_80 -Xcompiler -fPIC a.cu")
        self.build("nvcc -c -gencode arch=compute_75,code=sm_75 -Xcompiler -fPIC b.cu")
        self.build("nvcc -shared -arch=sm_80 -cudart none a.o b.o -o libboth.so.1")
        self.build("ar rcs libboth.a a.o b.o a.cu")
        with zipfile.ZipFile(self.folder / "both.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("both/__init__.py", "")
            wheel.write(self.folder / "libboth.so.1", "both/ops.so")
        for inputs in (["a.o", "b.o"], ["libboth.a"], ["libboth.so.1"], ["both.whl"]):
            with self.subTest(inputs):
                report = self.check(*inputs)
                self.assert_kernels(report, ["with_ptx sm_80", "without_ptx sm_75"])
                self.assertEqual([k["verdict"] == "skipped" for k in report["kernels"]], [False, True])
        findings = self.check("both.whl", "--arch", "sm_90", status=1)["findings"]
        self.assertEqual([(f["rule"], f["kernel"]) for f in findings], [("arch-mismatch", "without_ptx")])

        for name in ("a.o", "libboth.a", "libboth.so.1", "both.whl"):
            self.write(f"cut_{name}", (self.folder / name).read_bytes()[:-100])
        self.build("ar rcsT thin.a a.o")
        self.write("text.o", "not an object")
        shutil.copy(shutil.which("true"), self.folder / "host_only")
        causes = {f"cut_{name}": "cut off" for name in ("a.o", "libboth.a", "libboth.so.1", "both.whl")}
        self.assert_refused({**causes, "thin.a": "thin", "text.o": "not an ELF", "host_only": "no CUDA kernel"})

    def test_every_packing_is_read_and_its_sizes_are_checked(self):
        causes = {}
        for mode, flag in (("none", 0), ("speed", 0x2000), ("size", 0x8000)):
            whole = self.fat_binary(mode)
            self.assertEqual(struct.unpack_from("<Q", whole, 16 + 40)[0] & 0xA000, flag)
            self.assert_kernels(self.check(f"{mode}.fatbin", "--arch", "sm_90"), ["k sm_90a"])
            size_at = 16 + (56 if flag else 8)
            for size in (1 << 30, 1 << 62):
                self.write(f"{mode}_{size}.fatbin", whole[:size_at] + struct.pack("<Q", size) + whole[size_at + 8 :])
                causes[f"{mode}_{size}.fatbin"] = f"claims.* {size} bytes"
            self.write(f"{mode}_cut.fatbin", whole[:-8])
            causes[f"{mode}_cut.fatbin"] = "cut off"
        self.assert_refused(causes)

    def test_a_debug_build_shows_both_layouts(self):
        self.write("main.cu", SIDED)
        self.build("nvcc -g -G -arch=sm_90 main.cu -o program")
        (finding,) = self.check("program", status=1)["findings"]
        self.assertEqual(finding["message"], "`job->scratch` exists only on the device")
        self.assertRegex(finding["details"], "host, 4 bytes +device, 8 bytes")
