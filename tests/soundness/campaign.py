"""Draws kernels with their truths, and checks them a batch at a time, so that memory stays bounded."""

import itertools
import json
import re
import subprocess
from collections import Counter

from soundness.oracle import Truth, judge

SHARE_FAILING = 0.4
SLACK = 5  # how far the count of failing kernels may stray from that share
MOST_SHOWN = 10


def judged(kernels):
    """Yields kernels in order, passing over those whose truth has its share. One that fails comes with a launch."""
    failing = total = 0
    for kernel in kernels:
        truth, launch = judge(kernel)
        surplus = failing - SHARE_FAILING * total
        if truth != Truth.NEVER_RUNS and (surplus < SLACK if launch else surplus > -SLACK):
            failing, total = failing + bool(launch), total + 1
            yield kernel, launch


def batches(items, count, size):
    items = itertools.islice(items, count)
    while batch := list(itertools.islice(items, size)):
        yield batch


def name_of(symbol):
    return re.match(r"_Z\d+(k\d+)", symbol)[1]


def check(program, path, kernels, *options, reads_host=False):
    """Returns the verdicts by the kernels' names, and the findings."""
    command = [program, "check", "--format=json", "--no-cache", "--no-config", "--fail-on=never", path]
    command += [] if reads_host else ["--no-host"]
    command += [f"--assume={kernel.name}: {kernel.assumption}" for kernel in kernels if kernel.assumption]
    run = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise AssertionError(f"exit status {run.returncode}: {run.stderr}")
    report = json.loads(run.stdout)
    verdicts = {name_of(kernel["symbol"]): kernel["verdict"] for kernel in report["kernels"]}
    if verdicts.keys() != {kernel.name for kernel in kernels}:
        raise AssertionError(f"{len(verdicts)} verdicts for {len(kernels)} kernels")
    return verdicts, report["findings"]


class Tally:
    """Counts by kind of kernel, and the texts of the first few kernels for each complaint."""

    def __init__(self, *columns):
        self.columns, self.rows, self.texts = columns, {}, {}

    def count(self, kernel, column):
        self.rows.setdefault(kernel.kind, Counter())[column] += 1

    def complain(self, kernel, column, text):
        self.count(kernel, column)
        if self.total(column) <= MOST_SHOWN:
            entry = f"{kernel.name} ({kernel.kind}), assuming {kernel.assumption or 'nothing'}: {text}"
            self.texts.setdefault(column, []).append(entry)

    def total(self, column):
        return sum(row[column] for row in self.rows.values())

    def require_none(self, column):
        if self.total(column):
            raise AssertionError("\n\n".join([f"{column}: {self.total(column)}", *self.texts[column]]))

    def __str__(self):
        rows = [*sorted(self.rows.items()), ("all", sum(self.rows.values(), Counter()))]
        lines = [f"{'':20}" + "  ".join(self.columns)]
        lines += [f"{kind:20}" + "  ".join(f"{row[c]:{len(c)}}" for c in self.columns) for kind, row in rows]
        return "\n" + "\n".join(lines)
