"""The kinds of generated kernel. Each builds around one way of going wrong, and only some of its kernels do."""

import random

from soundness.generator import Generator, constant, corners
from soundness.kernel import Input


def some_moves(g, v, most=2):
    return g.moves(v, most) if g.chance(0.6) else v


def word(g, v):
    return v if v.bits == 32 else g.emit("narrow", [v], v[2:], bits=32)


def grown(g, v):
    """A product or a sum, or both."""
    for move in g.random.choice([[g.multiply], [g.add], [g.multiply, g.add]]):
        v = move(v)
    return v


def size(g):
    """A 32-bit value that no load has a part in."""
    choice = g.random.choice(["thread", "ctaid.x", "tid.x", "parameter"])
    if choice == "parameter":
        return g.parameter(g.random.choice([1000, 2**16]), 32)
    return g.thread_number(32) if choice == "thread" else g.special(choice)


def near_edge(g, bits):
    """A 32-bit value that may or may not fit that many bits. No compiler can know its low ones."""
    high = g.random.choice([2 ** (bits - 1) - 1, 2**bits - 1, 2**bits + 2 ** (bits - 2), 2 ** (bits + 3)])
    if g.chance(0.15):
        return g.loaded(32)
    if g.chance(0.5):
        return g.parameter(high, 32)
    v, bound = g.thread_number(64), g.parameter(high, 64)
    g.command("guard", 32, g.compare("lt", v, bound))
    return word(g, v._replace(high=min(v.high, bound.high)))


# Addresses


def index(g):
    g.store(g.moves(g.first_value(), 5))


def remainder(g):
    v = grown(g, g.loaded(32) if g.chance(0.2) else size(g))
    if g.chance(0.2) and v.bits == 32:
        v = g.widen(v)
    if g.chance(0.5):
        divisor = constant(g.random.choice([2, 32, 2**16, 2 ** min(30, g.longest_field()), 3, 1000, 100003]), v.bits)
    else:
        divisor = g.parameter(g.random.choice([1000, 2**20, 2**30]), v.bits)
    g.store(some_moves(g, g.emit("rem", [v, divisor], (0, divisor.high - 1), g.chance(0.5)), 1))


def short_index(g):
    bits = g.random.choice([8, 16, 16])
    v = near_edge(g, bits)
    v = g.emit("narrow", [v], v[2:], bits=16) if g.chance(0.7) else v
    g.store(some_moves(g, g.emit(f"extend{bits}", [v], v[2:], g.chance(0.3), 32)))


def short_counter(g):
    bits, signed = g.random.choice([8, 16, 16]), g.chance(0.3)
    bound = g.parameter(g.random.choice([2 ** (bits - 2), 3 * 2 ** (bits - 2), 2**bits - 1, 2 ** (bits + 1)]), 32)
    start = g.special("tid.x") if bits == 16 else g.parameter(16, 32)
    g.command("guard", 32, g.emit("lt", [start, bound], (0, 1), True, 1))
    counter = g.emit("narrow", [start], (0, bound.high), bits=16)
    g.command("loop")
    g.store(g.emit(f"extend{bits}", [counter], counter[2:], signed, 32))
    g.advance(counter, constant(2 ** (bits - 3) + g.random.choice([0, 1]), 16))
    following = g.emit(f"extend{bits}", [counter], counter[2:], signed, 32)
    g.command("repeat", 32, g.emit("lt", [following, bound], (0, 1), True, 1))


def mul24(g):
    v, factor = near_edge(g, 24), g.new_operand(g.random.choice([3, 12, 100]), 32)
    g.store(some_moves(g, g.emit("mul24", [v, factor], corners(int.__mul__, v, factor), g.chance(0.4))))


def float_index(g):
    v = near_edge(g, 24) if g.chance(0.7) else g.parameter(g.target(), 64)
    number = g.emit("index_to_float", [v], v[2:], g.signedness(v), 32)
    if g.chance(0.4):
        bound = g.parameter(g.random.choice([2**20, 2**28]), 32)
        other = g.emit("index_to_float", [bound], bound[2:], g.signedness(bound))
        number = g.emit("float_min", [number, other], corners(min, v, bound))
    g.store(some_moves(g, g.emit("from_float", [number], number[2:], g.chance(0.7), g.random.choice([32, 64]))))


def joined_halves(g):
    v = g.loaded(64) if g.chance(0.3) else g.parameter(g.random.choice([2**30, 2**31 - 1, 2**32 - 1, 2**35]), 64)
    upper = g.emit("shr", [v, constant(32, 32)], (v.low >> 32, v.high >> 32))
    high, low = word(g, upper), g.emit("low_half", [v], (0, min(v.high, 2**32 - 1)), bits=32)
    if g.is_compiled or g.chance(0.5):
        # As after a shuffle, nothing shows that the halves are of one value.
        high = g.emit("add", [high, g.parameter(4, 32)], (high.low, high.high + 4))
    raised = g.emit("shl", [g.widen(high), constant(32, 32)], (high.low << 32, high.high << 32))
    low = g.emit("widen", [low], low[2:], g.chance(0.6), 64)
    g.store(g.emit(g.random.choice(["or", "add"]), [raised, low], v[2:]))


def accumulate(g, update):
    """A loop over the table, whose total is an index within it, or is widened and stored after it."""
    trips = g.parameter(g.random.choice([2, 5, 16]), 32)
    stride = g.bound(g.target() // 8, 32)
    g.command("guard", 32, g.emit("gt", [trips, constant(0, 32)], (0, 1), trips.high < 2**31, 1))
    counter = g.emit("copy", [constant(0, 32)], (0, trips.high))
    total = g.emit("copy", [constant(0, 32)], (0, trips.high * stride.high))
    is_index = g.chance(0.6)
    g.command("loop")
    if is_index:
        g.store(total)
    update(total, g.loaded(32, counter), stride)
    g.advance(counter, constant(1, 32))
    g.command("repeat", 32, g.emit("lt", [counter, trips], (0, 1), trips.high < 2**31, 1))
    if not is_index:
        g.store_value(g.widen(total))


def conditional_counter(g):
    def update(count, entry, stride):
        condition = g.compare(g.random.choice(["ne", "gt"]), entry, constant(0, 32))
        raised = g.emit("add", [count, stride], count[2:])
        g.assign(count, "copy", g.emit(g.random.choice(["select", "branch"]), [raised, count, condition], count[2:]))

    accumulate(g, update)


def running_total(g):
    def update(total, entry, most):
        g.advance(total, g.emit("min", [entry, most], (0, most.high), False) if g.chance(0.6) else entry)

    accumulate(g, update)


def byte_offset(g):
    element = g.random.choice([2, 4])
    offset = g.parameter(g.random.choice([1000, 2**20]), g.random.choice([32, 64]))
    aligned_to = g.random.choice([1, 1, 2, 4, 16])
    if aligned_to > 1 and g.chance(0.5):
        offset = g.emit("and", [offset, constant(-aligned_to, offset.bits)], offset[2:])
    elif aligned_to > 1:
        rest = g.emit("and", [offset, constant(aligned_to - 1, offset.bits)], (0, aligned_to - 1))
        g.command("guard", 32, g.compare("eq", rest, constant(0, offset.bits)))
    offset = offset if offset.bits == 64 else g.widen(offset)
    place = g.special(g.random.choice(["ctaid.x", "tid.x"]))
    scaled = g.emit("mul_wide", [place, constant(element, 32)], (0, place.high * element), False, 64)
    g.command("store", 8 * element, g.emit("add", [scaled, offset], (0, scaled.high + offset.high)))


def odd_constant(g):
    """The product of a hash, but all of it but a few low bits is the index."""
    v = g.special("tid.x") if g.chance(0.3) else g.parameter(g.random.choice([100, 1000, 2**14]), 32)
    factor = constant(max(g.target() // v.high, 2**16) | 1, 32)
    v = g.emit("mul", [v, factor], corners(int.__mul__, v, factor))
    v = g.add(v) if g.chance(0.4) else v
    g.store(g.shift_right(v) if g.chance(0.8) else v)


def hashed(g):
    """The only kind with arithmetic that is excused. What follows the hash is not."""

    def mix(op, a, b):
        return g.emit(op, [a, constant(b, 32) if isinstance(b, int) else b], (0, 2**32 - 1), False, excused=True)

    v = g.loaded(32) if g.chance(0.5) else size(g)
    v = mix("mul", v, g.random.choice([1664525, 16777619, 1540483477]))
    if g.chance(0.3):
        v = mix("xor", v, mix("shr", v, 15))
    elif g.chance(0.3) and not g.is_compiled:  # an optimiser would fold the rotation into an even factor
        v = mix("or", mix("shl", v, 13), mix("shr", v, 19))
    op, operand, high = g.random.choice([("rem", 1000, 999), ("and", 1023, 1023), ("shr", 20, 4095)])
    v = g.emit(op, [v, constant(operand, 32)], (0, high), False)
    g.store(g.random.choice([g.add, g.shift_left, g.guard])(v))


def atomic_counter(g):
    """Every thread below a bound adds once, so that the oracle can count them. No remainder follows."""
    amount = g.new_operand(g.random.choice([1, 1, 16, 4096]), 32)
    blocks = max(g.target() // (amount.high * g.kernel.inputs["blockDim.x"].high), 2)
    g.add_input(Input("gridDim.x", 32, True, 1, blocks, True))
    thread = g.thread_number(64)
    bound = g.parameter(thread.high + 1, 64)
    g.command("guard", 32, g.compare("lt", thread, bound))
    slot = g.emit("atomic", [amount, thread], (0, amount.high * min(thread.high, bound.high)))
    g.store(g.guard(slot) if g.chance(0.3) else slot)


# Values


def value(g, start):
    g.reaches_address = False
    return some_moves(g, grown(g, start))


def widened_value(g):
    v = value(g, g.loaded(32) if g.chance(0.3) else size(g))
    g.store_value(v if v.bits == 64 and v.source not in g.data else g.widen(word(g, v)))


def stored_value(g):
    v = word(g, value(g, g.first_value()))
    g.store_value(v, excused=v.source in g.data)


def selected_value(g):
    v = value(g, size(g))
    condition = g.compare(g.random.choice(["lt", "ge"]), v, g.parameter(g.target(), v.bits))
    choices = [constant(7, 32), constant(0, 32), condition]
    g.store_value(g.emit(g.random.choice(["select", "branch"]), choices, (0, 7)))


def float_value(g):
    v = value(g, size(g))
    g.store_value(g.emit("to_float", [v], v[2:], g.signedness(v), 32), "store_float")


def unsigned_difference(g):
    """A difference that is divided or converted without its sign, or bounds a position. Some cannot be negative."""
    bits, use = g.random.choice([32, 32, 64]), g.random.choice(["rem", "to_float", "lt"])
    position, taken = g.special("tid.x"), g.parameter(g.random.choice([16, 1000]), bits)
    position = position if bits == 32 else g.emit("widen", [position], position[2:], False, 64)
    whole = g.parameter(2000, bits) if use == "lt" else position
    if g.chance(0.5):
        g.command("guard", 32, g.compare("ge", whole, taken))
    difference = g.emit("sub", [whole, taken], (0, whole.high))
    sources = {"rem": [difference, g.parameter(999, bits)], "to_float": [difference], "lt": [position, difference]}[use]
    result = g.emit(use, sources, (0, 2000), False, {"rem": bits, "to_float": 32, "lt": 1}[use])
    g.kernel.steps[-1].wants_natural = True
    if use == "rem":
        g.store(g.emit("add", [result, constant(1000, bits)], (0, 2000)))
    elif use == "lt":
        g.store_value(g.emit("select", [constant(7, 32), constant(0, 32), result], (0, 7)))
    else:
        g.store_value(result, "store_float")


WEIGHTS = {
    index: 12,
    remainder: 3,
    **dict.fromkeys([short_index, short_counter, mul24, float_index, joined_halves, byte_offset, odd_constant], 1),
    **dict.fromkeys([conditional_counter, running_total, hashed, atomic_counter], 1),
    **dict.fromkeys([widened_value, stored_value, selected_value, float_value, unsigned_difference], 1),
}
KINDS = {build.__name__: build for build in WEIGHTS}


def generate(seed, kind=None, is_compiled=False):
    """With `is_compiled`, leaves out what a compiler could turn into a kernel that means something else."""
    kind = kind or random.Random(f"kind {seed}").choices(list(KINDS), list(WEIGHTS.values()))[0]
    generator = Generator(seed, kind, is_compiled)
    KINDS[kind](generator)
    generator.kernel.remove_dead_steps()
    return generator.kernel
