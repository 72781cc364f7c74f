"""Measures the speed and memory of cuwidth's commands. Exits with 1 if any misses its target."""

import argparse
import json
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"
LAUNCHERS = CASES.parent / "data" / "programs"
WORKLOAD = CASES.parent / "data" / "emulator"
MEGABYTE = 10**6
NOTHING_TO_CHECK = re.compile("every kernel was skipped|no kernel")
# Inline assembly can also put a brace in the first column, so a kernel's last one is known by what follows it.
KERNEL = re.compile(
    r"^(?:\.visible |\.weak )?\.entry ([\w$]+)\([^{;]*\{.*?^\}$"
    r"(?=(?:\s|//[^\n]*\n)*(?:\.(?:visible|weak|extern|entry|func|file|section)\b|\Z))",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_megabytes: float


@dataclass
class Figure:
    text: str
    target: str
    is_met: bool


@dataclass
class Compile:
    """One call of nvcc, as a compilation database lists it."""

    directory: Path
    file: str
    arguments: list[str]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """For a child to inherit. A `preexec_fn` would fork all of Python, and charge the child for discarding it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@dataclass
class Bench:
    cuwidth: Path
    ptxas: Path
    modules: list[Path]
    scratch: Path
    compiles: list[Compile]
    build: list[Compile]  # all of a database's commands, among which callers and callees are found

    @property
    def nvcc(self) -> Path:
        return self.ptxas.resolve().with_name("nvcc")

    def run(self, command: list[str | Path], cores: int, statuses: tuple[int, ...], folder: Path | None = None) -> Cost:
        start = time.perf_counter()
        with on_cores(cores), tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                command,
                cwd=folder,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env={**os.environ, "XDG_CACHE_HOME": str(self.scratch / "cache")},
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            message = errors.read()
            if process.returncode not in statuses and not NOTHING_TO_CHECK.search(message):
                sys.exit(f"{' '.join(map(str, command))} gave status {process.returncode}:\n{message}")
        return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MEGABYTE)

    def check(self, path: Path, *more: str, cores: int = 1, cache: bool = False) -> Cost:
        options = [f"--jobs={cores}"] if cache else [f"--jobs={cores}", "--no-cache"]
        return self.run([self.cuwidth, "check", *options, *more, path], cores, (0, 1))

    def assemble(self, module: Path) -> Cost:
        target = re.search(r"^\.target (\w+)", module.read_text(), re.MULTILINE)
        if not target:
            sys.exit(f"{module} names no target")
        return self.run([self.ptxas, f"-arch={target[1]}", module, "-o", self.scratch / "out.cubin"], 1, (0,))

    def multiplied(self, times: int) -> Path:
        """A folder of the modules, with each kernel repeated under new names."""
        folder = self.scratch / f"times{times}"
        folder.mkdir(exist_ok=True)

        def repeat(kernel: re.Match[str]) -> str:
            name = re.compile(rf"(?<![\w$]){re.escape(kernel[1])}(?=\(|_param_)")
            return "\n".join([kernel[0], *(name.sub(f"copy{n}_{kernel[1]}", kernel[0]) for n in range(1, times))])

        for number, module in enumerate(self.modules):
            (folder / f"{number}.ptx").write_text(KERNEL.sub(repeat, module.read_text()))
        return folder


def against_ptxas(bench: Bench) -> Iterator[Figure]:
    # One process a file for both, and in turns, so that they meet the same load.
    pairs = [(bench.check(module), bench.assemble(module)) for module in bench.modules if has_kernel(module)]
    checking, assembling = sum(pair[0].cpu for pair in pairs), sum(pair[1].cpu for pair in pairs)
    text = f"{len(pairs)} modules on one core: cuwidth {checking:.2f} s, ptxas {assembling:.2f} s"
    yield Figure(f"{text}, ratio {checking / assembling:.2f}", "at most 0.4", checking <= 0.4 * assembling)
    peak = max(pair[0].peak_megabytes for pair in pairs)
    yield Figure(f"peak memory over those: {peak:.0f} MB", "under 200 MB", peak < 200)


def is_cuda(call: Compile) -> bool:
    return call.file.endswith(".cu")


def compile_of(source: Path, flags: list[str], nvcc: Path) -> Compile:
    return Compile(Path.cwd(), str(source), [str(nvcc), *flags, "-c", str(source)])


def compiles_in(database: Path) -> list[Compile]:
    return [
        Compile(
            database.resolve().parent / entry["directory"],
            entry["file"],
            entry.get("arguments") or shlex.split(entry["command"]),
        )
        for entry in json.loads(database.read_text())
    ]


def database_of(bench: Bench, calls: list[Compile]) -> Path:
    database = bench.scratch / "compile_commands.json"
    entries = [{"directory": str(call.directory), "file": call.file, "arguments": call.arguments} for call in calls]
    database.write_text(json.dumps(entries))
    return database


def compile_with_nvcc(bench: Bench, call: Compile) -> Cost:
    """It writes to the scratch folder, and not to the build's."""
    outputs = ("-o", "-MF")
    pairs = zip(["", *call.arguments], call.arguments, strict=False)
    command: list[str | Path] = [word for before, word in pairs if word not in outputs and before not in outputs]
    return bench.run([*command, "-o", bench.scratch / "out.o"], 1, (0,), call.directory)


def check_and_compile(bench: Bench, call: Compile) -> tuple[float, float]:
    """Processor times, for the kernels alone."""
    return bench.check(database_of(bench, [call]), "--no-host").cpu, compile_with_nvcc(bench, call).cpu


def from_source(bench: Bench) -> Iterator[Figure]:
    small = [compile_of(path, ["-arch=sm_90"], bench.nvcc) for path in sorted((CASES / "reported").glob("*.cu"))]
    title, calls, limit = ("sources", bench.compiles, 0.8) if bench.compiles else ("small cases", small, 1.1)
    times = [check_and_compile(bench, call) for call in calls]
    checking, compiling = map(sum, zip(*times, strict=True))
    worst, name = max((ours / theirs, Path(call.file).name) for (ours, theirs), call in zip(times, calls, strict=True))
    text = f"{len(calls)} {title} on one core: cuwidth {checking:.1f} s, nvcc -c {compiling:.1f} s"
    text += f", ratio {checking / compiling:.2f}, at worst {worst:.2f} ({name})"
    yield Figure(text, f"at most {limit}", checking <= limit * compiling)


def with_host(bench: Bench) -> Iterator[Figure]:
    """One source at a time, so that a second core helps only within that. They share a cache, as a build's do."""
    calls = bench.compiles or [compile_of(path, ["-arch=sm_90"], bench.nvcc) for path in sorted(LAUNCHERS.glob("*.cu"))]
    shutil.rmtree(bench.scratch / "cache", ignore_errors=True)
    nvcc, cold, warm = [], [], []
    for call in calls:
        build = bench.build if call in bench.build else [call]
        others = [
            f"--exclude={(other.directory / other.file).resolve()}"
            for other in build
            if is_cuda(other) and other != call
        ]
        database = database_of(bench, build)
        nvcc.append(compile_with_nvcc(bench, call))
        cold.append(bench.check(database, *others, cores=2, cache=True))
        warm.append(bench.check(database, *others, cores=2, cache=True))
    for title, clock, limit in (("processor time", "cpu", 1.5), ("elapsed time on two cores", "wall", 1.1)):
        ours, theirs = (sum(getattr(cost, clock) for cost in costs) for costs in (cold, nvcc))
        text = f"{len(calls)} sources, {title}: cuwidth {ours:.1f} s, nvcc -c {theirs:.1f} s, ratio {ours / theirs:.2f}"
        yield Figure(text, f"at most {limit}", ours <= limit * theirs)
    first, second = (sum(cost.wall for cost in costs) for costs in (cold, warm))
    yield Figure(f"second runs: {second:.2f} s, {second / first:.1%} of the first", "under 5%", second < 0.05 * first)


def has_kernel(module: Path) -> bool:
    return KERNEL.search(module.read_text()) is not None


def second_run(bench: Bench) -> Iterator[Figure]:
    first, second = (bench.check(CASES, cores=2, cache=True).wall for _ in range(2))
    text = f"the cases' sources: first run {first:.2f} s, second {second:.2f} s, {second / first:.1%}"
    yield Figure(text, "under 5%", second < 0.05 * first)


def two_cores(bench: Bench) -> Iterator[Figure]:
    for title, path in (("sources", CASES / "reported"), ("PTX", bench.multiplied(20))):
        one, two = bench.check(path, cores=1).wall, bench.check(path, cores=2).wall
        text = f"{title}: one core {one:.2f} s, two {two:.2f} s, {one / two:.2f} times as fast"
        yield Figure(text, "at least 1.8", one >= 1.8 * two)


def grown_kernel(bench: Bench, loops: int) -> Path:
    """One kernel, with so many guarded loops over the rows of a matrix."""
    loop = "if (row + {0} < rows) for (int c = threadIdx.x; c < cols; c += 256) x[(size_t)(row + {0}) * cols + c] += 1;"
    lines = ["__global__ void grown(float *x, int rows, int cols) {", "int row = blockIdx.x % 4096;"]
    source = bench.scratch / f"grown{loops}.cu"
    source.write_text("\n".join([*lines, *map(loop.format, range(loops)), "}"]))
    output_of(bench.nvcc, "-ptx", "-arch=sm_90", source, "-o", source.with_suffix(".ptx"))
    return source.with_suffix(".ptx")


def copied(bench: Bench, times: int) -> Path:
    folder = bench.scratch / f"copies{times}"
    folder.mkdir()
    for number, module in enumerate(bench.modules * times):
        shutil.copy(module, folder / f"{number}.ptx")
    return folder


def ten_times(bench: Bench) -> Iterator[Figure]:
    for title, small, large in (
        ("the loops in a kernel", grown_kernel(bench, 40), grown_kernel(bench, 400)),
        ("the kernels in each module", bench.multiplied(2), bench.multiplied(20)),
        ("the modules", copied(bench, 1), copied(bench, 10)),
    ):
        few, many = bench.check(small), bench.check(large)
        time_ratio, memory_ratio = many.cpu / few.cpu, many.peak_megabytes / few.peak_megabytes
        text = f"ten times {title}: {few.cpu:.2f} s, then {time_ratio:.1f} times as long"
        text += f"; {few.peak_megabytes:.0f} MB, then {memory_ratio:.1f} times as much"
        yield Figure(text, "each at most 12", max(time_ratio, memory_ratio) <= 12)


def large_input(bench: Bench) -> Iterator[Figure]:
    kernel_bytes = sum(len(kernel[0]) for module in bench.modules for kernel in KERNEL.finditer(module.read_text()))
    folder = bench.multiplied(math.ceil(200 * MEGABYTE / kernel_bytes))
    size = sum(module.stat().st_size for module in folder.iterdir()) / MEGABYTE
    cost = bench.check(folder, cores=2)
    text = f"{size:.0f} MB of PTX on two cores: {cost.wall:.0f} s, peak memory {cost.peak_megabytes:.0f} MB"
    yield Figure(text, "under 500 MB", cost.peak_megabytes < 500)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=WORKLOAD, check=True, stdout=subprocess.PIPE, text=True).stdout


def timings(*command: str | Path) -> dict[str, tuple[float, str]]:
    """Each kernel's best time in milliseconds, and the digest of its output."""
    rows = (line.split() for line in output_of(*command).splitlines())
    return {name: (float(taken), digest) for name, taken, _, digest in rows}


def emulator(bench: Bench) -> Iterator[Figure]:
    opencl, ptx = bench.scratch / "opencl", bench.scratch / "kernels.ptx"
    output_of("cc", "-O2", "opencl.c", "-lOpenCL", "-o", opencl)
    output_of(bench.nvcc, "-ptx", "-arch=sm_90", "cuda.cu", "-o", ptx)
    counts = dict(map(str.split, output_of(bench.cuwidth.parent / "tests" / "count_instructions", ptx).splitlines()))
    ours, theirs = timings(bench.cuwidth, "run", "cuda.cu"), timings(opencl)
    for name, digest in map(str.split, (WORKLOAD / "digests.txt").read_text().splitlines()):
        taken, rate = ours[name][0], int(counts[name]) / ours[name][0] / 1000
        text = f"{name}: {taken:.1f} ms, PoCL {theirs[name][0]:.1f} ms, {rate:.0f} million warp instructions a second"
        yield Figure(text, "a GPU's digest from both", ours[name][1] == theirs[name][1] == digest)
    ratio = statistics.geometric_mean(ours[name][0] / theirs[name][0] for name in ours)
    yield Figure(f"geometric mean: {ratio:.2f} times PoCL's time", "at most 4", ratio <= 4)


def probe(bench: Bench) -> Iterator[Figure]:
    empty = bench.scratch / "empty.cu"
    empty.touch()
    commands: list[list[str | Path]] = [
        [bench.cuwidth, "probe", "--arch=sm_90", "--no-measure"],
        [bench.nvcc, "-arch=sm_90", "-c", empty, "-o", empty.with_suffix(".o")],
    ]
    rounds = [[bench.run(command, 1, (0,)).cpu for command in commands] for _ in range(3)]
    probing, compiling = map(min, zip(*rounds, strict=True))
    text = f"one architecture {probing:.2f} s, an empty source {compiling:.2f} s, ratio {probing / compiling:.2f}"
    yield Figure(text, "under 5", probing < 5 * compiling)


def cost_of_ptx(bench: Bench) -> Iterator[Figure]:
    nvdisasm = shutil.which("nvdisasm") or bench.cuwidth.parent / "cuda-tools" / "bin" / "nvdisasm"
    listing: list[str | Path] = [nvdisasm, "-c", "-ndf", bench.scratch / "out.cubin"]  # its quickest
    modules = list(filter(has_kernel, bench.modules))
    ratios, ours, theirs = [], 0.0, 0.0
    for module in modules:
        taken = bench.run([bench.cuwidth, "cost", "--jobs=1", module], 1, (0,)).cpu
        tools = 2 * (bench.assemble(module).cpu + bench.run(listing, 1, (0,)).cpu)
        ratios.append(taken / tools)
        ours, theirs = ours + taken, theirs + tools
    text = f"{len(modules)} modules on one core: cuwidth {ours:.1f} s, ptxas and nvdisasm twice each {theirs:.1f} s"
    yield Figure(f"{text}, ratio {ours / theirs:.2f}, at worst {max(ratios):.2f}", "under 1.5", ours < 1.5 * theirs)


def launcher(bench: Bench) -> Iterator[Figure]:
    sources = sorted(LAUNCHERS.glob("*.cu"))
    plain, launched = 0.0, 0.0
    for source in sources:
        build: list[str | Path] = [bench.nvcc, "-O3", "-arch=sm_90", "-c", source, "-o", bench.scratch / "out.o"]
        plain += bench.run(build, 1, (0,)).cpu
        launched += bench.run([bench.cuwidth, "nvcc", "--no-cache", "--", *build], 1, (0,)).cpu
    text = f"{len(sources)} programs: nvcc {plain:.1f} s, through cuwidth {launched:.1f} s, {launched / plain - 1:+.0%}"
    yield Figure(text, "under +40%", launched < 1.4 * plain)


def recording(bench: Bench) -> Iterator[Figure]:
    python = os.environ.get("CUWIDTH_PYTHON") or bench.cuwidth.parent / "torch" / "bin" / "python"
    script = CASES.parent / "data" / "recording" / "layer.py"
    command: list[str | Path] = ["env", f"CUWIDTH_PYTHON={python}", bench.cuwidth, "check", "--jobs=1", script]
    first, second = (bench.run(command, 1, (0, 1)).cpu for _ in range(2))
    variables = (f"PYTHONPATH={bench.cuwidth.parent / 'python'}", f"TRITON_CACHE_DIR={bench.scratch / 'triton'}")
    builds = bench.scratch / "cache" / "cuwidth" / "recorded-builds"
    with on_cores(1):
        timing = output_of("env", *variables, python, Path(__file__).resolve().with_name("compile_fully.py"), builds)
    count, compiling = map(float, timing.split())
    text = f"{count:.0f} builds on one core: recording and checking {first:.1f} s, Triton {compiling:.1f} s"
    yield Figure(f"{text}, ratio {first / compiling:.2f}", "at most 1.3", first <= 1.3 * compiling)
    yield Figure(f"a second run: {second:.1f} s, {second / first:.2f} of the first", "under 0.2", second < 0.2 * first)


MEASURES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "ptxas": against_ptxas,
    "source": from_source,
    "host": with_host,
    "cache": second_run,
    "cores": two_cores,
    "growth": ten_times,
    "large": large_input,
    "emulator": emulator,
    "probe": probe,
    "cost": cost_of_ptx,
    "launcher": launcher,
    "recording": recording,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument(
        "--ptx", type=Path, help="a folder of PTX to use instead of the cases; by default for `ptxas` alone"
    )
    parser.add_argument("--only", action="append", choices=MEASURES, help="take just this measure; may be repeated")
    parser.add_argument(
        "--source", action="append", type=Path, default=[], help="for `source` and `host`; may be repeated"
    )
    parser.add_argument("--flags", default="-arch=sm_90", help="nvcc's flags for each --source, as one word")
    parser.add_argument("--database", type=Path, help="a compile_commands.json, for `source` and `host`")
    options = parser.parse_args()
    folders = [options.ptx] if options.ptx else [options.build / "tests" / "case_ptx", CASES / "triton"]
    modules = sorted(module for folder in folders for module in folder.rglob("*.ptx"))
    if not any(map(has_kernel, modules)):
        parser.error(f"{folders[0]} holds no PTX kernel")
    ptxas = Path(shutil.which("ptxas") or options.build / "cuda" / "bin" / "ptxas")
    all_met = True
    listed = compiles_in(options.database) if options.database else []
    compiles = list(filter(is_cuda, listed))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve() / "cuwidth", ptxas, modules, Path(scratch), compiles, listed)
        compiles.extend(compile_of(source, shlex.split(options.flags), bench.nvcc) for source in options.source)
        for name in options.only or (["ptxas"] if options.ptx else ["source", "host"] if compiles else MEASURES):
            for figure in MEASURES[name](bench):
                print(
                    f"{name}: {figure.text} (target {figure.target}: {'met' if figure.is_met else 'MISSED'})",
                    flush=True,
                )
                all_met &= figure.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
