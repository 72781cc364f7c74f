"""Seeds each fuzz target from the project's own cases, and runs it for a while. Exits with 1 if any fails."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES, DATA = ROOT / "tests" / "cases", ROOT / "tests" / "data"
LONGEST_INPUT = {"ptx": 16384, "kernel": 8192, "binary": 32768, "source": 400, "assumption": 256, "gimple": 32768}


def found_in(pattern, *paths):
    return [text.encode() for path in paths for text in re.findall(pattern, path.read_text())]


def compiled(folder, name, source, *flags):
    if not (folder / name).exists():
        subprocess.run(["nvcc", "-w", *flags, source, "-o", folder / name], check=True)
    return folder / name


def ptx_seeds(folder):
    """A module for each kernel, since small inputs are quick."""
    sources = [*sorted(CASES.glob("basics/*.cu")), DATA / "verdicts.cu", DATA / "cost" / "advice.cu"]
    modules = [compiled(folder, f"{path.stem}.ptx", path, "-ptx", "-arch=sm_90") for path in sources]
    for module in modules:
        head, *kernels = re.split(r"(?m)^(?=\.visible \.entry)", re.sub(r"\s*//.*", "", module.read_text()))
        yield from ((head + kernel).encode() for kernel in kernels)
    for path in [DATA / "grammar.ptx", compiled(folder, "debug.ptx", ROOT / "examples" / "widths.cu", "-ptx", "-G")]:
        yield re.sub(r"\n\.b8 ", ",", re.sub(r"\s*//.*", "", path.read_text())).replace("{,", "{.b8 ").encode()
    for path in sorted(CASES.glob("triton/*/faulty.ptx")):
        yield re.sub(r"(?m)\s*//.*|^\s*\.(loc|file)\s.*", "", path.read_text()).partition(".section")[0].encode()


def binary_seeds(folder):
    source = ROOT / "examples" / "demo.cu"
    for mode in ("none", "speed", "size"):
        yield compiled(folder, f"{mode}.fatbin", source, "-fatbin", f"--compress-mode={mode}").read_bytes()
    yield compiled(folder, "code.cubin", source, "-cubin").read_bytes()
    yield compiled(folder, "library.a", source, "-lib", "-rdc=true").read_bytes()
    yield compiled(folder, "object.o", source, "-c").read_bytes()
    with zipfile.ZipFile(folder / "package.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(folder / "size.fatbin", "package/ops.fatbin")
    yield (folder / "package.whl").read_bytes()
    for sample in sorted(ROOT.glob("tests/data/toolkits/cuda-*")):
        yield sample.read_bytes()


def assumption_seeds(_):
    for expression in found_in(r"// assume: (.*)", *sorted(CASES.glob("*/*.cu"))):
        yield b"ns::s*: " + expression
    yield b"sample: (size_t)cols * gridDim.x <= INT_MAX && (n ? shape.x % 4 == 0 : !(arg1 >> 3))"


def launches_seeds(_):
    for blocks, cols in ((4, 64), (300_000, 8192), (2**31 - 1, -(2**31))):
        buffers = [{"bytes": 256, "shape": [4, 64], "dtype": "int8", "min": 0, "max": 5}]
        arguments = [{"bytes": 8, "buffers": buffers}, {"bytes": 4, "value": cols}]
        arguments += [{"bytes": 8, "value": str(blocks * cols)}, {"bytes": 16, "data": "10000000" * 4}]
        launch = {"kernel": "sample", "grid": [blocks, 1, 1], "block": [64, 1, 1], "arguments": arguments}
        lines = ({"format": "cuwidth-launches", "version": 1}, launch, {"remark": "a", "site": {"line": 1}})
        yield "".join(json.dumps(line) + "\n" for line in lines).encode()


def project_seeds(_):
    yield from found_in(r"(?s)```json\n(\{\s*\"version\".*?)```", *sorted(ROOT.glob("docs/*.md")))
    yield b'{"version": 1, "check": {"max-buffer": "1.5GiB", "shard": "1/2", "jobs": 2, "no-cache": true}}'


def source_seeds(_):
    yield from found_in(r"(?s)__global__.*?\n}", *sorted(CASES.glob("[br]*/*.cu")))
    yield from found_in(r"(?s)@triton.*?\n\n\n", *sorted(CASES.rglob("*.py")))
    yield from found_in(r"(?s)```cpp\n(.*?)```", ROOT / "docs" / "assumptions.md")
    yield from found_in(r"(?s)struct .*?\n};", DATA / "inputs" / "layouts.cu")


def gimple_seeds(folder):
    """One for each function, with the whole object."""
    flags = re.findall(r'"(-[^"]+)"', (ROOT / "src" / "front" / "host" / "dump_flags.h").read_text())
    dump, code = folder.resolve() / "forms.ssa", folder.resolve() / "forms.o"
    command = ["g++", "-std=c++17", "-w", "-c", "forms.cpp", "-o", code, *flags[:-1], f"{flags[-1]}{dump}"]
    subprocess.run(command, cwd=DATA / "host", check=True)
    for function in re.split(rb"(?m)^(?=;; Function )", dump.read_bytes()):
        yield function + b"\0" + code.read_bytes()


SEEDS = {
    "ptx": ptx_seeds,
    "binary": binary_seeds,
    "ttir": lambda _: found_in(r"tt\.func public.*", *sorted(CASES.glob("triton/*/*.ttir"))),
    "assumption": assumption_seeds,
    "launches": launches_seeds,
    "project": project_seeds,
    "flags": lambda _: found_in(r'"(-[^"/\n]+)', ROOT / "tests" / "unit" / "flags_test.c"),
    "source": source_seeds,
    "kernel": ptx_seeds,
    "gimple": gimple_seeds,
}


def fuzz(folder, name, seconds):
    corpus, made = folder / "corpus" / name, folder / "compiled"
    corpus.mkdir(parents=True, exist_ok=True)
    made.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[name](made)):
        (corpus / f"seed{number}").write_bytes(seed)
    length = f"-max_total_time={seconds}" if seconds else "-runs=0"
    command = [folder / f"{name}_fuzzer", corpus, length, "-timeout=60", "-rss_limit_mb=2048"]
    command += [f"-max_len={LONGEST_INPUT.get(name, 1024)}", f"-artifact_prefix={folder}/{name}-", "-verbosity=0"]
    done = subprocess.run([*command, "-print_final_stats=1"], capture_output=True, errors="replace", check=False)
    if done.returncode:
        print(done.stderr[-8000:])
    runs = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    print(f"{name}: {'FAILED' if done.returncode else 'passed'} after {runs[1] if runs else 'no'} inputs", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the targets were built")
    parser.add_argument("--seconds", type=int, default=10, help="for each target; 0 runs just its seeds")
    parser.add_argument("--only", action="append", choices=SEEDS, help="run just this target; may be repeated")
    options = parser.parse_args()
    if not shutil.which("nvcc"):
        parser.error("some seeds are compiled, and there is no nvcc on PATH")
    results = [fuzz(options.folder, name, options.seconds) for name in options.only or SEEDS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
