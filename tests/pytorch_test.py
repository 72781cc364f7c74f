"""PyTorch extensions: ninja's builds, and the flags that a stand-in for torch gives."""

import json
import os
import shutil
import sys

from workspace import Workspace, output

KERNEL = """\
#include <torch/index.h>
#ifndef __CUDA_NO_HALF_OPERATORS__
#error "torch's macros are missing"
#endif
__global__ void clear(char *x, size_t n)
{
    size_t i = (torch_index)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
"""

# As torch 2.16 writes it.
NINJA = """\
ninja_required_version = 1.3
cxx = c++
nvcc = {nvcc}

cuda_cflags = '-I{include}' -c
cuda_post_cflags = -D__CUDA_NO_HALF_OPERATORS__ --expt-relaxed-constexpr --compiler-options ''"'"'-fPIC'"'"'' \
-DTORCH_EXTENSION_NAME=ext -gencode=arch=compute_80,code=sm_80 -std=c++17

rule compile
  command = $cxx -MMD -MF $out.d $cflags -c $in -o $out $post_cflags

rule cuda_compile
  depfile = $out.d
  deps = gcc
  command = $nvcc -MD -MF $out.d $cuda_cflags -c $in -o $out $cuda_post_cflags

rule link
  command = $cxx $in $ldflags -o $out

build bind.o: compile {sources}/bind.cpp
build clear.o: cuda_compile {sources}/clear.cu
build ext.so: link clear.o bind.o
build all: phony ext.so
"""

CPP_EXTENSION = """\
import os, shlex, sys
HERE = os.path.dirname(os.path.dirname(__file__))
with open(os.environ["IMPORTS"], "a") as log:
    log.write("x")
print("No CUDA runtime is found", file=sys.stderr)
CUDA_HOME = None

def _get_cuda_arch_flags(cflags=None):
    number = os.environ["TORCH_CUDA_ARCH_LIST"].replace(".", "")
    return [f"-gencode=arch=compute_{number},code=sm_{number}"]

def _write_ninja_file(**arguments):
    raise AssertionError("nothing may be written")

def _write_ninja_file_to_build_library(path, name, sources, extra_cuda_cflags, with_cuda, is_standalone):
    folders = [os.path.join(HERE, "include"), os.path.join(CUDA_HOME, "include")]
    flags = [f"-DTORCH_EXTENSION_NAME={name}", *(f"-isystem {shlex.quote(folder)}" for folder in folders)]
    flags += ["-D__CUDA_NO_HALF_OPERATORS__", *_get_cuda_arch_flags(extra_cuda_cflags), "-std=c++17"]
    _write_ninja_file(path=path, cuda_cflags=[*flags, "--compiler-options", "'-fPIC'"] if with_cuda else None)
"""


class Extension(Workspace):
    def setUp(self):
        super().setUp()
        self.folder = self.root / "my extension é"
        self.write("csrc/clear.cu", KERNEL)
        self.packages = self.root / "site packages"
        self.write(self.packages / "torch/include/torch/index.h", "using torch_index = unsigned;\n")

    def checked(self, *arguments, status=1):
        report = json.loads(self.cuwidth("check", "--format=json", *arguments, status=status).stdout)
        return [(kernel["name"], kernel["input"], kernel["target"]) for kernel in report["kernels"]]


class NinjaTest(Extension):
    TEMP = "build/temp.linux-x86_64-cpython-311"
    CLEAR = ("clear", "csrc/clear.cu", "sm_80")

    def setUp(self):
        super().setUp()
        sources = str(self.folder / "csrc").replace(" ", "$ ")
        self.ninja = NINJA.format(nvcc=shutil.which("nvcc"), include=self.packages / "torch/include", sources=sources)
        self.write(f"{self.TEMP}/build.ninja", self.ninja)

    def test_the_build_is_found_from_any_folder_above_it(self):
        for name in (f"{self.TEMP}/build.ninja", self.TEMP, "build", "."):
            with self.subTest(name):
                self.assertEqual(self.checked(name), [self.CLEAR])
        self.assertEqual(os.listdir(self.folder / self.TEMP), ["build.ninja"])

    def test_what_it_built_is_not_checked_again_but_an_earlier_extension_is(self):
        self.write(self.root / "first.cu", "__global__ void first(char *x) { x[threadIdx.x] = 0; }")
        first = self.folder / self.TEMP / "first.o"
        output("nvcc", "-c", "-arch=sm_90", self.root / "first.cu", "-o", first)
        for copy in (f"{self.TEMP}/clear.o", "build/lib.linux-x86_64-cpython-311/ext.so", "ext.so"):
            self.write(copy, first.read_bytes())
        self.assertEqual(self.checked("."), [self.CLEAR, ("first", f"./{self.TEMP}/first.o#1", "sm_90")])

    def test_a_database_from_ninja_has_other_steps_too(self):
        more = (
            "rule copy\n  command = cp $in $out\nbuild copy.cu: copy other.cu\nbuild sources: phony other.cu\n"
            "rule steps\n  command = cd .. && $nvcc $cuda_cflags $cuda_post_cflags ../csrc/more.cu && touch $out\n"
            "build more.stamp: steps ../../csrc/more.cu\n"
        )
        self.write("csrc/more.cu", KERNEL)
        self.write(f"{self.TEMP}/build.ninja", self.ninja + more)
        self.write("commands.json", output("ninja", "-C", self.folder / self.TEMP, "-t", "compdb"))
        self.assertEqual(self.checked("commands.json"), [self.CLEAR, ("clear", "csrc/more.cu", "sm_80")])

    def test_a_build_that_cannot_be_read_says_why(self):
        self.write("bad.ninja", "build x: nonsense\n")
        self.assertRegex(self.refusal("check", "bad.ninja"), "bad.ninja: ninja cannot read it: .*nonsense")
        self.write("plain/build.ninja", "rule cc\n  command = cc -c $in\nbuild a.o: cc a.c\n")
        self.assertIn("has no entry that compiles CUDA", self.refusal("check", "plain"))
        self.environment["PATH"] = str(self.root)
        self.assertRegex(self.refusal("check", "build"), "build.ninja: only ninja .* none on PATH")


class AskingTest(Extension):
    def setUp(self):
        super().setUp()
        self.write(self.packages / "torch/__init__.py", "")
        self.write(self.packages / "torch/utils/__init__.py", "")
        self.builder = self.write(self.packages / "torch/utils/cpp_extension.py", CPP_EXTENSION)
        self.imports = self.write(self.root / "imports", "")
        self.environment.pop("TORCH_CUDA_ARCH_LIST", None)
        self.environment.update(PYTHONPATH=str(self.packages), IMPORTS=str(self.imports), CUWIDTH_PYTHON=sys.executable)

    def targets(self, *arguments):
        return [target for _, _, target in self.checked("--torch", "csrc", *arguments)]

    def test_torch_is_asked_once_until_it_changes(self):
        self.write("csrc/more.cu", KERNEL)
        self.write("torch/__init__.py", "raise SystemExit('the current folder is no place for packages')")
        for _ in range(2):
            self.assertEqual(self.targets(), ["sm_90", "sm_90"])
        self.assertEqual(self.imports.read_text(), "x")
        self.builder.write_text(CPP_EXTENSION.replace("-D__CUDA_NO_HALF", "-D__OTHER"))
        self.assertIn("torch's macros are missing", self.refusal("check", "--torch", "csrc/clear.cu"))

    def test_a_damaged_answer_and_no_cache_ask_again(self):
        self.targets()
        (kept,) = self.cache.glob("torch-*")
        kept.write_text("[")
        self.targets()
        self.targets("--no-cache")
        self.assertEqual(self.imports.read_text(), "xxx")

    def test_targets_come_from_the_flags_or_else_from_torch(self):
        self.assertEqual(self.targets("--arch=sm_86"), ["sm_86"])
        self.environment["TORCH_CUDA_ARCH_LIST"] = "8.0"
        self.assertEqual(self.targets(), ["sm_80"])
        self.assertEqual(self.targets("--", "-arch=sm_75", "-std=c++20"), ["sm_75"])

    def test_the_project_file_can_ask(self):
        self.write("cuwidth.json", '{"version": 1, "check": {"torch": true}}')
        self.assertEqual(self.checked("csrc/clear.cu"), [("clear", "csrc/clear.cu", "sm_90")])

    def test_a_missing_or_broken_torch_and_a_missing_python_are_named(self):
        def complaint():
            return self.refusal("check", "--torch", "csrc")

        self.builder.write_text("import no_such_library")
        self.assertRegex(complaint(), "--torch: .* gave no flags: .*no_such_library")
        output(sys.executable, "-m", "venv", "--without-pip", self.root / "venv")
        self.environment.update(PYTHONPATH="", CUWIDTH_PYTHON="", PATH=str(self.root / "venv/bin"))
        self.assertIn("venv/bin/python3 gave no flags: it has no torch", complaint())
        self.environment["PATH"] = str(self.root)
        self.assertIn("there is no python3 or python on PATH", complaint())
        self.environment["CUWIDTH_PYTHON"] = "nowhere/python"
        self.assertIn("CUWIDTH_PYTHON is nowhere/python", complaint())
