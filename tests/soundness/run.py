"""Runs one thread of a generated kernel, in machine or in exact arithmetic."""

import operator

MOST_TRIPS = 40
# A 32-bit value that passes its range by less is at an edge, which makes only a note.
LEAST_OVERSHOOT = 2**20
FLOAT_DIGITS = 24


class Undefined(Exception):
    """The run divides by zero, loops for too long, or meets a case in which exact arithmetic could be read two ways."""


def divide(a, b):
    if b == 0:
        raise Undefined
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def identity(a):
    return a


def choose(a, b, condition):
    return a if condition else b


def rounded(number):
    """The nearest float, with ties to even."""
    unit = 1 << max(abs(number).bit_length() - FLOAT_DIGITS, 0)
    digits, rest = divmod(number, unit)
    return unit * (digits + (2 * rest > unit or (2 * rest == unit and digits % 2)))


def wrap(value, bits, signed):
    value &= (1 << bits) - 1
    return value - (1 << bits) if signed and value >> (bits - 1) else value


def limits(bits, signed):
    return (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) if signed else (0, (1 << bits) - 1)


# The low bits of these results depend only on the low bits of the sources, so both runs may leave them unbounded.
UNBOUNDED = {
    **dict.fromkeys(["parameter", "special", "copy", "narrow", "from_float"], identity),
    **dict.fromkeys(["select", "branch"], choose),
    **{op: getattr(operator, f"__{op}__") for op in ("add", "sub", "mul", "and", "or", "xor")},
    "load": lambda value, index: value,
    "mad": lambda a, b, c: a * b + c,
    "not": operator.invert,
    "shl": operator.lshift,
    "low_half": lambda a: a & 0xFFFFFFFF,
    "float_min": min,
    # The counter starts at 0, and the threads arrive in the order of their numbers, which is one that can happen.
    "atomic": lambda amount, threads_before: amount * threads_before,
}
# How many bits of each source these read.
EXTENDING = {
    **dict.fromkeys(["widen", "cut_by_mask", "cut_by_shifts", "cut_by_cvt", "mul_wide"], 32),
    "extend8": 8,
    "extend16": 16,
    "mul24": 24,
}
INTERPRETING = {
    **dict.fromkeys([*EXTENDING, "index_to_float"], identity),
    **dict.fromkeys(["mul_wide", "mul24"], operator.mul),
    **{op: getattr(operator, op) for op in ("lt", "le", "gt", "ge", "ne", "eq", "abs")},
    "shr": operator.rshift,
    "div": divide,
    "rem": lambda a, b: a - divide(a, b) * b,
    "min": min,
    "max": max,
    "to_float": rounded,
}


class Run:
    def __init__(self, kernel, launch, block, thread, exact, most_trips=MOST_TRIPS):
        self.exact = exact
        self.stores = []  # their offsets
        self.values, self.excused_values = [], []  # what they store
        self.overshoots = {}  # for each step that met a value out of range, whether that was more than an edge
        self.is_misaligned = False
        self.stores_top_bit = False  # of 32, which is wrong or right by a signedness that a store does not show
        self.has_two_readings = False  # a value with its top bit set was taken as bits, and might be meant as a number
        self.registers = {**launch, "ctaid.x": block, "tid.x": thread}
        self.registers.update({"nctaid.x": launch.get("gridDim.x"), "ntid.x": launch.get("blockDim.x")})
        self.finished = self.execute(kernel.steps, most_trips)

    def fits(self, number, value, low, high, has_edge=True):
        overshoot = max(low - value, value - high)
        if overshoot > 0:
            self.overshoots[number] = self.overshoots.get(number) or not has_edge or overshoot >= LEAST_OVERSHOOT
        return overshoot <= 0

    def read(self, number, step, value):
        bits = EXTENDING.get(step.op, step.bits)
        half = 1 << (bits - 1)
        if 0 <= value < half:
            return value
        if not self.exact:
            return wrap(value, bits, step.signed)
        low, high = limits(bits, step.signed)
        if step.op in ("ne", "eq") and -half <= value < 2 * half:
            raise Undefined  # equality has no signedness
        if not step.signed and step.op not in EXTENDING and not step.wants_natural:
            # As in `(unsigned)x < n`.
            if value < 0 and self.overshoots:
                raise Undefined
            low = -half
            self.has_two_readings |= value < 0 and step.op in ("div", "rem", "shr", "max", "to_float")
        # A short type fails at ordinary sizes, and so does a negative value that is zero-extended.
        has_edge = bits >= 32 and not value < low == 0
        return wrap(value, bits, step.signed) if self.fits(number, value, low, high, has_edge) else value

    def convert(self, number, step, value):
        """An index on its way into a float or out of one."""
        if step.op == "from_float":
            low, high = limits(step.result_bits, step.signed)
            converted = min(max(value, low), high)
        else:
            low, high, converted = -(2**FLOAT_DIGITS), 2**FLOAT_DIGITS, rounded(value)
        if not self.exact:
            return converted
        self.fits(number, value, low, high)
        return value

    def compute(self, number, step, sources):
        if step.op in INTERPRETING:
            result = INTERPRETING[step.op](*[self.read(number, step, value) for value in sources])
        else:
            result = UNBOUNDED[step.op](*sources)
        self.has_two_readings |= step.op == "xor" and not 0 <= result < 1 << (step.bits - 1)
        if step.excused:
            return wrap(result, step.result_bits, False)
        if self.exact and abs(result) >= 2**63:
            raise Undefined
        return self.convert(number, step, result) if step.op in ("index_to_float", "from_float") else result

    def store(self, number, step, offset, value=0):
        self.stores.append(offset if self.exact else wrap(offset, 64, True))
        self.is_misaligned |= offset % (step.bits // 8) != 0
        if step.op == "store_value":
            self.stores_top_bit |= step.bits == 32 and not 0 <= value < 2**31
            if not self.exact or self.fits(number, value, -(1 << (step.bits - 1)), (1 << step.bits) - 1):
                value = wrap(value, step.bits, False)
        if step.op != "store":
            (self.excused_values if step.excused else self.values).append(value)

    def execute(self, steps, most_trips):
        registers, number, loop_start, trips = self.registers, 0, 0, 0
        while number < len(steps):
            step = steps[number]
            sources = [registers.get(source, source) for source in step.sources]
            if step.result:
                registers[step.result] = self.compute(number, step, sources)
            elif step.op.startswith("store"):
                self.store(number, step, *sources)
            elif step.op == "guard" and not sources[0]:
                break
            elif step.op == "loop":
                loop_start = number
            elif step.op == "repeat" and sources[0]:
                number, trips = loop_start, trips + 1
                if trips > most_trips:
                    return False
            number += 1
        return True
