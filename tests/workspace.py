"""A folder to run cuwidth in, which starts with one source and its PTX."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CUWIDTH = Path(os.environ["CUWIDTH"]).resolve()
ROOT = Path(__file__).resolve().parent.parent

# Tests change the source beside its PTX, and keep the lines where they are.
SOURCE = """\
// kernels

extern "C" __global__ void clear(char *data, size_t n)
{
    // body
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] = 0;
}

// rows
namespace ns { template <class T> __global__ void rows(T *matrix, int cols)
{
    int row = blockIdx.x, c = threadIdx.x;
    if (c < cols)
        matrix[row * cols + c] = 0;
} }
template __global__ void ns::rows<float>(float *, int);
template __global__ void ns::rows<double>(double *, int);

__global__ void fine(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}

__global__ void empty() {}
"""
FAULT = "size_t i = blockIdx.x * blockDim.x + threadIdx.x;"
FAULT_LINE = 6
ONLY_CLEAR_FAILS = "--memory=6GiB"  # which leaves `rows` a warning


def output(*command, text=None, with_errors=False):
    errors = subprocess.STDOUT if with_errors else None
    return subprocess.run(
        command, check=True, input=text, stdout=subprocess.PIPE, stderr=errors, text=True, timeout=600
    ).stdout


def class_folder(test_class):
    """An empty folder that lasts until the class's last test has run."""
    folder = Path(tempfile.mkdtemp())
    test_class.addClassCleanup(shutil.rmtree, folder)
    return folder


@functools.cache
def compiled():
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "k.cu").write_text(SOURCE)
        subprocess.run(["nvcc", "-ptx", "-lineinfo", "-arch=sm_90", "k.cu"], cwd=folder, check=True)
        return re.sub(r'"/.*/k\.cu"', '"k.cu"', (Path(folder) / "k.ptx").read_text())


class Workspace(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.folder, self.cache = self.root / "work", self.root / "cache" / "cuwidth"
        self.environment = dict(os.environ, XDG_CACHE_HOME=str(self.cache.parent), CUDA_VISIBLE_DEVICES="")
        self.write("k.cu", SOURCE)
        self.write("k.ptx", compiled())

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def edit(self, old, new):
        self.assertIn(old, SOURCE)
        self.write("k.cu", SOURCE.replace(old, new))

    def cuwidth(self, *arguments, status, program=CUWIDTH, **options):
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True, "text": True, **options}
        done = subprocess.run([program, *arguments], check=False, timeout=300, **options)
        self.assertEqual(done.returncode, status, f"{done.stdout}\n{done.stderr}")
        return done

    def check(self, *arguments, status=1):
        return self.cuwidth("check", "k.ptx", *arguments, status=status).stdout

    def report(self, *arguments, status=1):
        return json.loads(self.check("--format=json", *arguments, status=status))

    def report_on(self, *arguments):
        """Of any inputs, whatever is found in them."""
        return json.loads(self.cuwidth("check", "--format=json", "--fail-on=never", *arguments, status=0).stdout)

    def refusal(self, *arguments):
        return self.cuwidth(*arguments, status=2).stderr
