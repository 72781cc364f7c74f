"""Runs each example in the docs and in --help, in a folder that has the files which it names."""

import json
import os
import re
import shlex
import subprocess

from workspace import CUWIDTH, ROOT, Workspace

DATA = ROOT / "tests" / "data"
MAIN = """
int main()
{
    float *data;
    cudaMalloc(&data, 4 * sizeof *data);
    cudaMemset(data, 0, 4 * sizeof *data);
    scale<<<1, 4>>>(data, 2, 4);
}
"""
# Any other source that an example names is examples/demo.cu, with a main.
SOURCES = {path.stem: path for path in DATA.glob("examples/*.cu")}
SOURCES["combine"] = DATA / "differences" / "fused_multiply.cu"
SCRIPT = ROOT / "tests" / "cases" / "python" / "rows_at_real_size.py"
RECORDER = ROOT / "python" / "cuwidth" / "recording" / "script.py"
NEEDS_GPU = re.compile(r"--confirm|--gpu|cuwidth watch")
RUNS_CUWIDTH = re.compile(r"(?:build/)?(cuwidth .*)")
PROMPTED = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)")
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())


def documented(page):
    """The commands in `sh` blocks, and those after a `$` with the output that follows them."""
    for language, block in blocks(page):
        block = block.replace("\\\n", "")
        lines = [(line, "") for line in block.splitlines()] if language == "sh" else []
        for line, output in lines + PROMPTED.findall(block):
            if command := RUNS_CUWIDTH.match(line):
                yield command[1], output


def trimmed(text):
    """Without the spaces that end a patch's empty lines, which editors strip from a page."""
    return re.sub(r"(?m) +$", "", text)


class ExamplesTest(Workspace):
    def setUp(self):
        super().setUp()
        self.environment["PATH"] = f"{CUWIDTH.parent}:{self.environment['PATH']}"
        for folder in ("bench", "examples", "tests"):
            (self.folder / folder).symlink_to(ROOT / folder)
        self.provide("kernel.ptx")
        self.provide("csrc/ops.cu")
        self.environment["HOME"] = str(self.root)
        (self.root / ".triton").mkdir()
        (self.root / ".triton" / "cache").symlink_to(ROOT / "tests" / "cases" / "triton" / "grouped_tiles")
        entry = {"directory": str(self.folder), "file": "kernel.cu", "command": "nvcc -c kernel.cu"}
        self.write("build/compile_commands.json", json.dumps([entry]))
        self.cuwidth("check", "kernel.ptx", "--format=json", "-o", "report.json", status=1)
        self.cuwidth("check", "kernel.ptx", "--shard=1/1", "--format=json", "-o", "shard-1.json", status=1)

    def provide(self, name):
        path = self.folder / name
        if path.exists():
            return
        if path.suffix == ".ptx":
            self.provide(f"{path.stem}.cu")
            subprocess.run(["nvcc", "-ptx", "-lineinfo", "-arch=sm_90", f"{path.stem}.cu"], cwd=self.folder, check=True)
        elif path.suffix == ".py":
            self.write(name, SCRIPT.read_text())
        elif name == "recording/launches.jsonl":
            script = self.write("recorded.py", SCRIPT.read_text())
            self.cuwidth(RECORDER, "--output", "recording", script, program=os.environ["CUWIDTH_PYTHON"], status=0)
        elif path.suffix == ".jsonl":
            self.provide("kernel.cu")
            self.cuwidth("run", "--record", name, "kernel.cu", status=0)
        else:
            known = SOURCES.get(path.stem)
            self.write(name, known.read_text() if known else (ROOT / "examples" / "demo.cu").read_text() + MAIN)

    def try_out(self, command, output=""):
        with self.subTest(command):
            if NEEDS_GPU.search(command):
                self.skipTest("it needs a GPU")
            for name in re.findall(r"(?<!-o)(?<!--record) ((?:recording/)?\w+\.(?:cu|ptx|py|jsonl))\b", command):
                self.provide(name)
            options = {"cwd": self.folder, "env": self.environment, "text": True, "timeout": 600}
            done = subprocess.run(["bash", "-c", f"exec 2>&1; {command}"], stdout=subprocess.PIPE, **options)
            self.assertIn(done.returncode, (0, 1), done.stdout)
            self.assertNotIn("cuwidth: error", done.stdout)
            if output:
                self.assertIn(output.splitlines()[0], done.stdout)

    def test_the_docs(self):
        pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
        examples = dict(example for page in pages if page != TUTORIAL for example in documented(page))
        self.assertGreater(len(examples), 10)
        for command, output in examples.items():
            self.try_out(command, output)

    def test_the_help_of_each_command(self):
        for name in re.findall(r"(?m)^  ([a-z]+) ", self.cuwidth("--help", status=0).stdout):
            examples = re.findall(r"(?m)^  (cuwidth .*)", self.cuwidth("help", name, status=0).stdout)
            self.assertTrue(examples, f"{name} has no example")
            for command in examples:
                self.try_out(command)


class TutorialTest(Workspace):
    def test_one_shell_session_prints_what_the_page_shows(self):
        transcript = "".join(block for language, block in blocks(TUTORIAL) if language == "console")
        commands = [command for command, _ in PROMPTED.findall(transcript)]
        self.assertGreater(len(commands), 10)
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self.folder / "build").mkdir()
        self.environment["PATH"] = f"{CUWIDTH.parent}:{self.environment['PATH']}"
        script = "".join(f"echo {shlex.quote(f'$ {command}')}\n{command}\n" for command in commands)
        done = self.cuwidth("-c", f"exec 2>&1\n{script}", program="bash", status=0)
        self.maxDiff = None
        self.assertEqual(trimmed(done.stdout), trimmed(transcript))

    def test_the_ci_job_runs_the_command_that_the_page_tried(self):
        job = dict(blocks(TUTORIAL))["yaml"]
        gate = re.search(r"run: \S*/(cuwidth .*)", job)[1]
        self.assertIn(f"\n$ {gate};", TUTORIAL.read_text())
