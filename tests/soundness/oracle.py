"""Decides by brute force whether a generated kernel really fails: whether in some plausible launch machine and exact
arithmetic differ in an address, in whether an access is made, or in a stored value that counts, or an access is
misaligned, above the level of a note. It excuses only the steps that the generator marked. Where the definition leaves
room, it does not count the launch, so a kernel that it calls failing must never be proved."""

import enum
import itertools
import math
import random

from soundness.run import MOST_TRIPS, Run, Undefined

MAX_BUFFER = 256 << 30
INPUT_MARGIN = 2**27
WITNESS_TRIPS = 2000
MOST_LAUNCHES = 3000
VALUES_PER_WINDOW = 6
LANDMARKS = [2, 3, 2**8, 2**16, 2**21 + 2**13, 2**22 + 2**13, 2**30, 2**31 - 1, 2**31 + 2**21, 2**32 - 1, 2**32 + 2**21]


class Truth(enum.Enum):
    FAILS = enum.auto()
    NO_WITNESS = enum.auto()
    NEVER_RUNS = enum.auto()  # no launch that was tried is plausible


def exact_run(kernel, launch, block, thread, most_trips=MOST_TRIPS):
    run = Run(kernel, launch, block, thread, True, most_trips)
    if not run.finished:
        raise Undefined
    return run


def runs_differ(exact, machine):
    if not machine.finished and machine.stores == exact.stores[: len(machine.stores)]:
        raise Undefined
    return machine.stores != exact.stores or machine.values != exact.values


def goes_wrong(kernel, launch, block, thread):
    """Whether a witness is true. It may be one that the oracle would not have counted itself."""
    exact = exact_run(kernel, launch, block, thread, WITNESS_TRIPS)
    machine = Run(kernel, launch, block, thread, False, WITNESS_TRIPS)
    if machine.is_misaligned or exact.stores_top_bit or machine.excused_values != exact.excused_values:
        return True
    if exact.has_two_readings and not runs_differ(exact, machine):
        raise Undefined
    return runs_differ(exact, machine)


def values_in(window, chooser):
    """The window's ends, and some points inside it. One near a 32-bit maximum would make only a note."""
    high = min(window.high, 2 ** (window.bits - window.signed) - 1 - INPUT_MARGIN)
    if high < window.low:
        return []
    inner = [v for v in LANDMARKS if window.low < v < high] + [
        chooser.randint(window.low, high),
        (window.low + high) // 2,
    ]
    count = 0 if window.name == "blockDim.x" else min(len(inner), VALUES_PER_WINDOW - 2)
    return sorted({window.low, high, *chooser.sample(inner, count)}, reverse=True)


def launches(kernel, chooser):
    choices = [values_in(window, chooser) for window in kernel.inputs.values()]
    combinations = itertools.product(*choices)
    if math.prod(map(len, choices)) > MOST_LAUNCHES:
        combinations = (map(chooser.choice, choices) for _ in range(MOST_LAUNCHES))
    for values in combinations:
        launch = dict(zip(kernel.inputs, values, strict=True))
        if all(launch[a] * launch[b] <= limit for a, b, limit in kernel.product_limits):
            yield launch


def corner_threads(launch):
    return sorted(set(itertools.product((0, launch.get("gridDim.x", 1) - 1), (0, launch.get("blockDim.x", 1) - 1))))


def grid_covers_work(kernel, launch, runs):
    """The last block stores, to a place that depends on its index."""
    last = launch.get("gridDim.x", 1) - 1
    for (block, thread), run in runs.items():
        if block == last and run.stores:
            if "gridDim.x" not in launch:
                return True
            neighbour = exact_run(kernel, launch, abs(last - 1), thread)
            if neighbour.stores and neighbour.stores[0] != run.stores[0]:
                return True
    return False


def plausible_runs(kernel, launch):
    runs = {corner: exact_run(kernel, launch, *corner) for corner in corner_threads(launch)}
    fits = all(0 <= offset <= MAX_BUFFER - 8 for run in runs.values() for offset in run.stores)
    return runs if fits and grid_covers_work(kernel, launch, runs) else {}


def failing_thread(kernel, launch, runs):
    for (block, thread), run in runs.items():
        if run.is_misaligned and not run.overshoots:
            return block, thread
        block_stores = any(other.stores for corner, other in runs.items() if corner[0] == block)
        is_grave = run.overshoots and all(run.overshoots.values())
        if block_stores and is_grave and runs_differ(run, Run(kernel, launch, block, thread, exact=False)):
            return block, thread
    return None


def judge(kernel):
    """Returns the truth, and for a kernel that fails, the launch and thread that show it."""
    chooser, truth = random.Random(kernel.name), Truth.NEVER_RUNS
    for launch in launches(kernel, chooser):
        try:
            runs = plausible_runs(kernel, launch)
            corner = failing_thread(kernel, launch, runs)
        except Undefined:
            continue
        if corner:
            return Truth.FAILS, {**launch, "ctaid.x": corner[0], "tid.x": corner[1]}
        if runs:
            truth = Truth.NO_WITNESS
    return truth, None
