"""Times the workloads of bench/gpu on this machine's GPU: as first written, tuned by hand, and tuned by cuwidth.

It also measures what `cuwidth watch` adds to a launch.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

SOURCES = Path(__file__).resolve().parent / "gpu"

# Only divisors and strides, and none of the sizes.
EXPECTATIONS = [
    "permute4d<long*: d1=24,d2=1000,d3=96,s0=2304000,s1=96,s2=2304,s3=1",
    "add_channel_bias<long*: plane=3136,channels=384",
    "upsample2x<long*: out_h=224,out_w=224",
    "unfold_patches<long*: k=3,channels=64,out_w=110,out_h=110,h=112,w=112",
    "matmul_plain<long*: n=2000,k=2000",
    "stencil7<long*: nx=514,ny=502",
]

# Each way of tuning, with its options and the share of hand tuning's mean speed-up that it must reach.
TUNINGS = {
    "tuned": ([], 0.87),
    "expecting": ([word for text in EXPECTATIONS for word in ("--expect", text)], 0.98),
}
LEAST_SPEED_UP = 0.98
MOST_WATCH_NANOSECONDS, MOST_RECORDING_BYTES = 1000, 10_000_000
NVCC_FLAGS = ["-O3", "-std=c++17"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def find_gpu() -> tuple[str, str]:
    if not shutil.which("nvidia-smi"):
        sys.exit("This benchmark needs an NVIDIA GPU, and there is no nvidia-smi.")
    first = output_of("nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader").splitlines()[0]
    name, capability = first.rsplit(", ", 1)
    return name, "sm_" + capability.replace(".", "")


def build(cuwidth: Path, arch: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    source, flags = SOURCES / "workloads.cu", [*NVCC_FLAGS, f"-arch={arch}"]
    command = [folder / "workloads"]
    output_of("nvcc", *flags, source, "-o", command[0])
    for name, (options, _) in TUNINGS.items():
        ptx, report = folder / f"{name}.ptx", folder / f"{name}.txt"
        output_of(cuwidth, "tune", source, "-o", ptx, "--report", report, *options, "--", *flags)
        command.append(ptx.with_suffix(".cubin"))
        output_of("ptxas", f"-arch={arch}", ptx, "-o", command[-1])
    return command


def try_edges(arch: str, folder: Path) -> list[str]:
    """Makes launches on both sides of the tests, and returns what went wrong."""
    header, kernels = (folder / "tuned.ptx").read_text().split(".address_size 64\n")
    marked = kernels.replace("$cuwidth_original:", "$cuwidth_original: st.global.u32 [took_original], 1;")
    ptx, cubin, program = folder / "marked.ptx", folder / "marked.cubin", folder / "edges"
    ptx.write_text(f"{header}.address_size 64\n.visible .global .u32 took_original;\n{marked}")
    output_of("ptxas", f"-arch={arch}", ptx, "-o", cubin)
    output_of("nvcc", *NVCC_FLAGS, f"-arch={arch}", SOURCES / "edges.cu", "-o", program)
    launches = [line.split("\t") for line in output_of(program, cubin).splitlines()]
    fast = sum(body == "fast" for _, _, body in launches)
    print(f"{len(launches)} launches at the edges of the tests, of which {fast} took a fast body")
    misses = [f"{name}: the output differs" for name, outcome, _ in launches if outcome != "same"]
    return misses if 0 < fast < len(launches) else [*misses, "the launches at the edges did not take both bodies"]


def time_watch(cuwidth: Path, arch: str, folder: Path) -> list[str]:
    """Prints the best of three runs of a million launches, alone and watched, and returns the missed targets."""
    program, recording = folder / "launches", folder / "launches.jsonl"
    output_of("nvcc", *NVCC_FLAGS, f"-arch={arch}", SOURCES / "launches.cu", "-o", program)
    misses = []
    for sizes in ("fixed", "random", "rising", "struct"):
        commands: list[list[str | Path]] = [[program, sizes], [cuwidth, "watch", "-o", recording, program, sizes]]
        runs = [[int(output_of(*command)) for command in commands] for _ in range(3)]
        alone, watched = map(min, zip(*runs, strict=True))
        size = recording.stat().st_size
        print(f"watch, {sizes} sizes: {watched - alone} ns on top of a launch's {alone}; a million take {size} bytes")
        if "add_rows" not in recording.read_text():
            misses.append(f"watch, {sizes} sizes: nothing was recorded")
        if watched - alone > MOST_WATCH_NANOSECONDS or size > MOST_RECORDING_BYTES:
            misses.append(f"watch, {sizes} sizes: above {MOST_WATCH_NANOSECONDS} ns or {MOST_RECORDING_BYTES} bytes")
    return misses


def judge(listing: str) -> list[str]:
    """Prints the speed-ups, and returns the targets that they miss."""
    misses = []
    columns: dict[str, list[float]] = {name: [] for name in ["by hand", *TUNINGS]}
    print(f"{'':24}{'ms':>8}" + "".join(f"{name:>11}" for name in columns))
    for line in listing.splitlines():
        workload, plain, *times = line.split("\t")
        for (name, column), time in zip(columns.items(), times, strict=True):
            column.append(float(plain) / float(time.rstrip("!")))
            if time.endswith("!"):
                misses.append(f"{workload}, {name}: the output differs")
            if name in TUNINGS and column[-1] < LEAST_SPEED_UP:
                misses.append(f"{workload}, {name}: below {LEAST_SPEED_UP}")
        print(f"{workload:24}{float(plain):8.3f}" + "".join(f"{column[-1]:11.2f}" for column in columns.values()))
    means = {name: geometric_mean(column) for name, column in columns.items()}
    print(f"{'geometric mean':32}" + "".join(f"{mean:11.2f}" for mean in means.values()))
    for name, (_, target) in TUNINGS.items():
        share = means[name] / means["by hand"]
        print(f"{name}: {share:.0%} of hand tuning's speed-up (target {target:.0%})")
        if share < target:
            misses.append(f"{name}: below {target:.0%}")
    return misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the folder that holds cuwidth")
    folder = parser.parse_args().build.resolve()
    os.environ["PATH"] += f"{os.pathsep}{folder / 'cuda/bin'}"
    gpu, arch = find_gpu()
    print(gpu)
    misses = judge(output_of(*build(folder / "cuwidth", arch, folder / "bench-gpu")))
    misses += try_edges(arch, folder / "bench-gpu")
    misses += time_watch(folder / "cuwidth", arch, folder / "bench-gpu")
    if misses:
        sys.exit("\n".join(f"MISSED: {miss}" for miss in misses))
    print("Every output is bit-identical.")


if __name__ == "__main__":
    main()
