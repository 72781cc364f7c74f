"""Runs the labelled cases, and the tests of the launcher and the other tools, under each toolkit in a folder."""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
CASES = TESTS / "cases"
SECONDS = 1800


class RunError(Exception):
    pass


class InapplicableError(Exception):
    pass


def run(command, environment, statuses=(0,)):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=SECONDS)
    if done.returncode not in statuses:
        raise RunError(f"status {done.returncode}\n{done.stderr.strip()}")
    return done.stdout


def disagreements(labels, arguments, environment):
    """Another compiler may move a finding, or leave a correct kernel undecided. It may not change what is at fault."""
    command = [
        os.environ["CUWIDTH"],
        "check",
        "--format=json",
        "--no-cache",
        "--no-host",
        "--jobs=1",
        "--arch=sm_90",
        *arguments,
    ]
    report = json.loads(run(command, environment, statuses=(0, 1)))
    verdicts = {kernel["symbol"]: kernel["verdict"] for kernel in report["kernels"]}
    for kernel, expected in labels:
        findings = [finding for finding in report["findings"] if finding["kernel"] == kernel]
        rules = {finding["rule"] for finding in findings}
        agrees = {
            "clean": not rules,
            "no-error": all(finding["level"] != "error" for finding in findings),
            "unproved": verdicts.get(kernel) != "proved",
        }.get(expected, expected in rules)
        if kernel not in verdicts or not agrees:
            yield f"{kernel}: expected {expected}, got {', '.join(sorted(rules)) or verdicts.get(kernel, 'no kernel')}"


def cuda_environment(toolkit):
    return {"PATH": f"{toolkit / 'bin'}:{os.environ['PATH']}", "CUWIDTH_NVCC": str(toolkit / "bin" / "nvcc")}


def check_cuda_case(toolkit, case):
    labels, assumptions = [], []
    for line in case.read_text().splitlines():
        if label := re.match(r"// kernel: (\w+) expect: (\S+)", line):
            labels.append(label.groups())
        elif line.startswith("// assume: "):
            assumptions.append(f"--assume={labels[-1][0]}: {line.removeprefix('// assume: ')}")
    return list(disagreements(labels, [case, *assumptions], cuda_environment(toolkit)))


def check_triton_case(toolkit, row):
    ir = (CASES / "triton" / row["file"]).with_suffix(".ttir")
    with tempfile.TemporaryDirectory() as cache:
        environment = {"PYTHONPATH": str(toolkit), "TRITON_CACHE_DIR": cache}
        if lacking := run([sys.executable, Path(__file__).with_name("compile_triton.py"), ir], environment):
            raise InapplicableError(lacking.strip())
        return list(disagreements([(row["kernel"], row["rule"])], [cache], {}))


def check_tools(toolkit, test):
    run([sys.executable, test], cuda_environment(toolkit))
    return []


def check_jit_library(toolkit, library):
    """The recipe must find its fault, and freshly compiled kernels must pass the tests that the stored ones do."""
    root = TESTS.parent
    with tempfile.TemporaryDirectory() as folder:
        kernels = shutil.copytree(TESTS / "data/jit", Path(folder, "kernels"), ignore=shutil.ignore_patterns("*.ptx"))
        python, paths = toolkit / "bin/python", f"{root / 'python'}:{TESTS}"
        environment = {"PYTHONPATH": paths, "WARP_CACHE_PATH": folder, "JIT_KERNELS": kernels}
        printed = run([python, root / f"examples/jit/check_{library}.py"], environment, statuses=(1,))
        run([python, Path(__file__).with_name("compile_jit.py"), library, kernels], environment)
        run([sys.executable, "-m", "unittest", f"jit_test.{library.title()}Test"], environment)
    return [] if "\n1 error;" in printed else [f"the recipe printed:\n{printed}"]


def checks_of(toolkit):
    """For each, its name, the function that lists what is wrong, and what that takes."""
    if toolkit.name.startswith("cuda-"):
        yield "tools", check_tools, TESTS / "toolkits_test.py"
        for case in sorted(CASES.glob("*/*.cu")):
            yield f"{case.parent.name}/{case.stem}", check_cuda_case, case
    elif toolkit.name == "jit":
        for library in ("cupy", "numba", "warp"):
            yield library, check_jit_library, library
    else:
        with (CASES / "triton" / "EXPECT.tsv").open() as table:
            for row in csv.DictReader(table, delimiter="\t"):
                yield f"triton/{row['file'].removesuffix('.ptx')}", check_triton_case, row


def attempt(toolkit, name, check, subject):
    """Whether it passes, or None if it does not apply."""
    try:
        faults = check(toolkit, subject)
    except InapplicableError as reason:
        print(f"{toolkit.name}: {name}: skipped: {reason}", flush=True)
        return None
    except (RunError, subprocess.TimeoutExpired) as error:
        faults = [str(error)]
    for fault in faults:
        print(f"{toolkit.name}: {name}: {fault}", flush=True)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the toolkits, as cuda-VERSION, triton-VERSION and jit")
    parser.add_argument("--toolkit", default="*", metavar="GLOB", help="only such toolkits, as in 'cuda-12*'")
    parser.add_argument("--only", action="append", metavar="GLOB", help="only such cases: 'basics/*', or 'tools'")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    folder, outcomes = options.folder.resolve(), []
    for toolkit in sorted([*folder.glob("cuda-*"), *folder.glob("triton-*"), *folder.glob("jit")]):
        checks = [one for one in checks_of(toolkit) if any(fnmatch(one[0], glob) for glob in options.only or ["*"])]
        if not checks or not fnmatch(toolkit.name, options.toolkit):
            continue
        with ThreadPoolExecutor(options.jobs) as pool:
            attempts = [pool.submit(attempt, toolkit, *one) for one in checks]
        passed = [one.result() for one in attempts if one.result() is not None]
        print(f"{toolkit.name}: {sum(passed)} of {len(passed)} pass", flush=True)
        outcomes += passed
    if not outcomes:
        parser.error("no toolkit and case were chosen")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
