"""Builds a random index computation, one move at a time. It keeps a rough estimate of each value's range, and picks
operands and windows that bring the value just below or beyond 2^31 and 2^32.

No move makes a hash, a field or a difference of counters by chance, so the oracle need not look for their shapes."""

import random
from typing import NamedTuple

from soundness.kernel import Input, Kernel, Step

MOST_PARAMETERS = 3
REGISTERS = {1: "%p", 16: "%h", 32: "%r", 64: "%rd"}
MAKES_FLOAT = {"to_float", "index_to_float", "float_min"}
TARGETS = [2**20, 2**30, 3 * 2**29, 3 * 2**30, 2**33]
TARGETS += [edge + beyond for edge in (2**31, 2**32) for beyond in (-1, -1, 2**21, 2**28)]


class Value(NamedTuple):
    source: str | int
    bits: int
    low: int
    high: int


def constant(number, bits):
    """A 32-bit constant stays below 2^31, where it has one meaning."""
    number = min(number, 2 ** (bits - 1) - 1)
    return Value(number, bits, number, number)


def corners(combine, a, b):
    results = [combine(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(results), max(results)


class Generator:
    def __init__(self, seed, kind, is_compiled):
        self.random = random.Random(seed)
        self.kernel = Kernel(f"k{seed}", kind)
        self.is_compiled = is_compiled
        self.has_constant = False
        self.data = set()  # the registers that are not made only of sizes, indices and counters
        self.reaches_address = True
        self.earlier = []
        self.has_loop = False
        grid = self.random.choice([64, 2**16, 2**21, 2**21 + 2**13, 2**22, 2**22 + 2**13, 2**24, 2**31 - 1])
        block = self.random.choice([32, 256, 1024, 1024])
        self.add_input(Input("gridDim.x", 32, True, 1, grid, grid < 2**31 - 1))
        self.add_input(Input("blockDim.x", 32, True, 1, block, block < 1024))

    def add_input(self, value):
        self.kernel.inputs[value.name] = value

    def chance(self, probability):
        return self.random.random() < probability

    def target(self):
        return self.random.choice(TARGETS)

    def emit(self, op, sources, estimate, signed=True, bits=None, excused=False):
        bits = bits or sources[0].bits
        result = ("%f" if op in MAKES_FLOAT else REGISTERS[bits]) + str(len(self.kernel.steps))
        names = tuple(s.source for s in sources)
        self.kernel.steps.append(Step(op, sources[0].bits, signed, result, names, bits, excused))
        self.has_constant |= any(isinstance(name, int) for name in names)
        if op == "load" or excused or self.data.intersection(names):
            self.data.add(result)
        return Value(result, bits, *estimate)

    def command(self, op, bits=32, *sources, excused=False):
        self.kernel.steps.append(Step(op, bits, True, None, tuple(s.source for s in sources), excused=excused))

    def assign(self, variable, op, *sources):
        names = tuple(s.source for s in sources)
        self.kernel.steps.append(Step(op, variable.bits, True, variable.source, names, variable.bits))
        if self.data.intersection(names):
            self.data.add(variable.source)

    def is_stored_data(self, v):
        """A difference of such values may be set aside, and a test of one is the user's own business."""
        return v.source in self.data and not self.reaches_address

    def signedness(self, *values):
        """Mostly the one that suits the values."""
        if self.chance(0.25):
            return self.chance(0.5)
        return any(v.low < 0 for v in values) or (self.chance(0.6) and all(v.high < 2 ** (v.bits - 1) for v in values))

    # Inputs

    def special(self, name):
        size = self.kernel.inputs["gridDim.x" if "cta" in name else "blockDim.x"].high
        return self.emit("special", [Value(name, 32, 0, 0)], (1, size) if name[0] == "n" else (0, size - 1))

    def parameter(self, high, bits):
        high = min(high, 2**bits - 1, 2**62)
        signed = high < 2 ** (bits - 1) and self.chance(0.7)
        assumed = self.chance(0.85)
        low = self.random.choice([1, 1, high // 2, high - 2**22, high - 8]) if assumed else 1
        if not assumed:
            high = 2 ** (bits - signed) - 1 if bits == 32 else 2**36
        value = Input(f"arg{2 + len(self.kernel.parameters)}", bits, signed, max(low, 1), high, assumed)
        self.add_input(value)
        self.kernel.parameters.append(value)
        return self.emit("parameter", [Value(value.name, bits, 0, 0)], (value.low, value.high))

    def loaded(self, bits=None, index=None):
        """Every entry of the table is the same, and a kernel loads only once."""
        bits = bits or self.random.choice([32, 64])
        self.add_input(Input("loaded", bits, True, 1, 2**31 - 1 if bits == 32 else 2**34, False))
        sources = [Value("loaded", bits, 0, 0), index or self.special("tid.x")]
        return self.emit("load", sources, (0, self.kernel.inputs["loaded"].high))

    def thread_number(self, bits=None):
        parts = [self.special(name) for name in ("ctaid.x", "ntid.x", "tid.x")]
        if bits == 64 or (not bits and self.chance(0.4)):
            parts = [self.emit("widen", [part], part[2:], False, 64) for part in parts]
        return self.emit("mad", parts, (0, (parts[0].high + 1) * parts[1].high - 1))

    def first_value(self):
        kind = self.random.random()
        if kind < 0.3:
            return self.thread_number()
        if kind < 0.45:
            return self.special(self.random.choice(["ctaid.x", "tid.x"]))
        if kind < 0.6:
            return self.loaded()
        return self.parameter(self.random.choice([1000, 2**16, self.target()]), self.random.choice([32, 64]))

    def operand(self, high, bits):
        """Something that reaches about `high`."""
        high = max(high, 1)
        fitting = [v for v in self.earlier if v.bits == bits and v.high <= 2 * high]
        if fitting and self.chance(0.3):
            return self.random.choice(fitting)
        return self.new_operand(high, bits)

    def would_fold(self, number):
        """An optimiser combines constants modulo 2^32, and drops a mask of bits that a scale pushes out. Its PTX then
        has another exact meaning than the source, which no checker could recover. So has the test of a sign that it
        makes of an unsigned comparison with 2^31 - 1."""
        return self.is_compiled and (self.has_constant or number >= 2**31 - 1)

    def longest_field(self):
        """In bits. An optimiser turns `(v & 0x3fffffff) * 4` into a 32-bit shift that wraps."""
        return 24 if self.is_compiled else 64

    def new_operand(self, high, bits):
        # In a sum that is then narrowed, a constant just under 2^32 is how an optimiser writes a negative one.
        looks_negative = bits == 64 and high >> 24 == 0xFF
        if (
            looks_negative
            or self.would_fold(high)
            or (len(self.kernel.parameters) < MOST_PARAMETERS and self.chance(0.65))
        ):
            self.earlier.append(self.parameter(high, bits))
            return self.earlier[-1]
        return constant(high, bits)

    def bound(self, high, bits):
        """An optimiser drops a test against a constant that the type cannot reach, and any wrap that only it saw.
        It also multiplies a constant step when it unrolls."""
        return self.parameter(max(high, 1), bits) if self.is_compiled else self.operand(high, bits)

    def divisor(self, high, bits):
        value = self.operand(high, bits)
        return value if value.low > 0 else constant(high, bits)

    # Moves: each takes the value so far and returns the next.

    def add(self, v):
        other = self.operand(self.target() - v.high, v.bits)
        return self.emit("add", [v, other], (v.low + other.low, v.high + other.high))

    def subtract(self, v):
        if self.is_stored_data(v):
            return self.add(v)
        if self.chance(0.4):
            a, b = self.operand(max(self.target(), v.high), v.bits), v
        else:
            a, b = v, self.operand(self.random.choice([1, v.low, v.high // 2]), v.bits)
        difference = self.emit("sub", [a, b], (a.low - b.high, a.high - b.low))
        if self.chance(0.2):
            return self.emit("abs", [difference], (0, max(difference.high, -difference.low)))
        return self.guard_below(difference, constant(0, v.bits)) if self.chance(0.4) else difference

    def multiply(self, v):
        other = self.operand(self.target() // max(v.high, 1), v.bits)
        if isinstance(other.source, int) and other.source > 255:
            # A large odd factor would be mixing, as would the one that an optimiser makes of two.
            other = constant(other.source & -2, v.bits)
        estimate = corners(int.__mul__, v, other)
        if v.bits == 32 and self.chance(0.2):
            return self.emit("mul_wide", [v, other], estimate, self.signedness(v, other), 64)
        return self.emit("mul", [v, other], estimate)

    def limited_product(self, v):
        """Only an assumption about the product keeps it in range."""
        if len(self.kernel.parameters) + 2 > MOST_PARAMETERS:
            return self.multiply(v)
        a, b, limit = self.parameter(2**20, v.bits), self.parameter(2**14, v.bits), max(self.target() - v.high, 2**20)
        self.kernel.product_limits.append((*(p.name for p in self.kernel.parameters[-2:]), limit))
        return self.emit("mad", [a, b, v], (v.low, v.high + limit))

    def shift_left(self, v):
        if self.would_fold(0):
            return self.multiply(v)
        count = min(max((self.target() // max(v.high, 1)).bit_length() - 1, 1), 24)
        return self.emit("shl", [v, constant(count, 32)], (v.low << count, v.high << count))

    def shift_right(self, v):
        if any(step.op == "shl" and step.result == v.source for step in self.kernel.steps):
            return self.divide(v)  # two shifts would take a field
        count = self.random.randint(1, 7)
        return self.emit("shr", [v, constant(count, 32)], (v.low >> count, v.high >> count), self.signedness(v))

    def divide(self, v):
        other = self.divisor(self.random.choice([2, 3, 7, 1000, 2**15]), v.bits)
        return self.emit("div", [v, other], corners(int.__floordiv__, v, other), self.signedness(v, other))

    def remainder(self, v):
        other = self.divisor(
            self.random.choice([1000, 1024, 2**16 + 1, min(self.target(), 2 ** self.longest_field())]), v.bits
        )
        return self.emit("rem", [v, other], (0, min(v.high, other.high - 1)), self.signedness(v, other))

    def mask(self, v):
        if self.chance(0.4):
            # An optimiser folds a byte that is rounded to 256 to zero, and its wrap with it.
            unit = self.random.choice([4, 32, 64 if self.is_compiled else 256])
            return self.emit("and", [v, constant(-unit, v.bits)], v[2:])
        ones = 2 ** min(self.random.choice([5, 16, 24, 30, 31]), self.longest_field()) - 1
        return self.emit("and", [v, constant(ones, v.bits)], (0, min(v.high, ones)))

    def set_bits(self, v):
        # With an earlier value, this could be a rotation or an xor with its own shift.
        other = self.new_operand(self.random.choice([31, 2**16, 2**30]), v.bits)
        op = self.random.choice(["or", "or", "xor"])
        return self.emit(op, [v, other], (min(v.low, 0), v.high + other.high))

    def count_down(self, v):
        """n - v - 1, as compilers write it."""
        if self.is_stored_data(v):
            return self.add(v)
        return self.add(self.emit("not", [v], (~v.high, ~v.low)))

    def clamp(self, v):
        other = self.bound(self.random.choice([self.target(), v.high // 2]), v.bits)
        choose = self.random.choice([min, min, max])
        return self.emit(choose.__name__, [v, other], corners(choose, v, other), self.signedness(v, other))

    def compare(self, op, a, b):
        return self.emit(op, [a, b], (0, 1), self.signedness(a, b), 1)

    def select(self, v):
        if self.is_stored_data(v):
            return self.clamp(v)
        bound = self.bound(self.random.choice([self.target(), v.high // 2]), v.bits)
        tests = ["lt", "le", "gt", "ge"] + ([] if self.is_compiled else ["ne"])  # `a != b ? a : b` is folded to `a`
        condition = self.compare(self.random.choice(tests), v, bound)
        other = self.random.choice([bound, self.operand(self.target(), v.bits)])
        choices = self.random.sample([v, other], 2)
        estimate = min(v.low, other.low), max(v.high, other.high)
        return self.emit(self.random.choice(["select", "branch"]), [*choices, condition], estimate)

    def guard_below(self, v, bound):
        self.command("guard", 32, self.compare(self.random.choice(["ge", "gt"]), v, bound))
        return v._replace(low=min(max(v.low, bound.low), v.high))

    def guard(self, v):
        if self.is_stored_data(v):
            return self.clamp(v)
        if self.chance(0.2):
            return self.guard_below(v, self.bound(v.high // 2, v.bits))
        bound = self.operand(self.random.choice([self.target(), v.high, v.high // 2, 2**16]), v.bits)
        if self.chance(0.3):
            condition = self.compare(self.random.choice(["gt", "ge"]), bound, v)
        else:
            condition = self.compare(self.random.choice(["lt", "lt", "le"]), v, bound)
        self.command("guard", 32, condition)
        return v._replace(high=max(min(v.high, bound.high), v.low))

    def guard_aside(self, v):
        """A value that reaches a guard and no address."""
        if self.is_stored_data(v):
            return self.clamp(v)
        aside = self.random.choice([self.add, self.multiply, self.shift_left])(v)
        if self.is_compiled:
            self.command("guard", 32, self.compare("lt", aside, self.bound(self.target(), aside.bits)))
        else:
            self.guard(aside)
        return v

    def widen(self, v):
        return self.emit("widen", [v], v[2:], self.signedness(v), 64)

    def change_width(self, v):
        if v.bits == 32:
            return self.widen(v)
        op = self.random.choice(["narrow", "narrow", "narrow", "cut_by_mask", "cut_by_shifts", "cut_by_cvt"])
        return self.emit(op, [v], v[2:], op != "cut_by_mask", 32 if op == "narrow" else 64)

    def moves(self, v, most):
        weights = {
            **dict.fromkeys([self.add, self.multiply, self.guard, self.change_width], 4),
            **dict.fromkeys([self.subtract, self.shift_left, self.clamp, self.select, self.loop], 2),
            **dict.fromkeys([self.shift_right, self.divide, self.remainder, self.mask, self.set_bits], 1),
            **dict.fromkeys([self.guard_aside, self.limited_product, self.count_down], 1),
        }
        for move in self.random.choices(list(weights), list(weights.values()), k=self.random.randint(1, most)):
            if not self.is_compiled:  # an optimiser folds the likes of `v % v`
                self.earlier.append(v)
            elif len(self.kernel.parameters) > MOST_PARAMETERS and move != self.change_width:
                continue  # each further parameter thins out the launches that the oracle tries
            v = move(v)
        return v

    # Loops and accesses

    def advance(self, variable, step):
        self.assign(variable, "add", variable, step)

    def loop_shape(self, v):
        """Returns the counter's start, step and bound, and the stride of a second variable if there is one."""
        if self.chance(0.5):
            trips = self.random.choice([2, 5, 16])
            stride = self.bound((self.target() - v.high) // trips, v.bits)
            # For sm_120, nvcc 13.0 unrolls a fixed count as if the unsigned sum could not wrap, so its PTX is right.
            return constant(0, 32), constant(1, 32), self.bound(trips, 32), stride
        if v.bits == 32 and self.chance(0.3):
            grid, block = self.special("nctaid.x"), self.special("ntid.x")
            step = self.emit("mul", [grid, block], (1, grid.high * block.high))
        else:
            choose = self.bound if self.is_compiled else self.divisor
            step = choose(self.random.choice([2**27, 2**28, 2**30]), v.bits)
        return v, step, self.bound(self.target(), v.bits), None

    def loop(self, v):
        if self.has_loop or not self.reaches_address:
            return self.add(v)
        self.has_loop = True
        start, step, bound, stride = self.loop_shape(v)
        signed = self.signedness(start, bound)
        self.command("guard", 32, self.emit("lt", [start, bound], (0, 1), signed, 1))
        carried = counter = self.emit("copy", [start], (start.low, bound.high))
        if stride:
            carried = self.emit("copy", [v], (v.low, v.high + stride.high * bound.high))
        self.command("loop")
        # A compiler may delete a loop, even an endless one, unless each trip stores somewhere new.
        stores_inside = self.is_compiled or self.chance(0.7)
        if stores_inside:
            self.store(self.moves(carried, 2) if not self.is_compiled and self.chance(0.5) else carried)
        self.advance(counter, step)
        if stride:
            self.advance(carried, stride)
        self.command("repeat", 32, self.emit("lt", [counter, bound], (0, 1), signed, 1))
        # For sm_120, nvcc 13.0 makes the address after the loop from the last one in it, as if the sum could not wrap.
        return v if self.is_compiled or (stores_inside and self.chance(0.7)) else carried

    def store(self, v):
        size = self.random.choice([1, 1, 4])
        if v.bits == 32 and size > 1:
            offset = self.emit("mul_wide", [v, constant(size, 32)], v[2:], self.signedness(v), 64)
        else:
            offset = v if v.bits == 64 else self.widen(v)
            offset = self.emit("shl", [offset, constant(2, 32)], v[2:]) if size > 1 else offset
        self.command("store", 8 * size, offset)

    def store_value(self, v, op="store_value", excused=False):
        """Stores at an address that is always right."""
        reads_block = any("ctaid.x" in step.sources for step in self.kernel.steps)
        place = self.special("ctaid.x" if reads_block else "tid.x")
        offset = self.emit("mul_wide", [place, constant(v.bits // 8, 32)], place[2:], False, 64)
        self.command(op, v.bits, offset, v, excused=excused)
