"""Generates kernels with the launchers that guard them, and decides by trying sizes whether a pair really fails.

Each expression is one text that both C++ and Python can read. Casts are written as calls, such as `i32(n)`."""

import functools
import itertools
import math
import operator
import random
from dataclasses import dataclass

from soundness.oracle import INPUT_MARGIN, MAX_BUFFER
from soundness.run import LEAST_OVERSHOOT, divide, wrap

PRELUDE = """\
#include <algorithm>
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
bool allowed(i64 size);
static i64 least(i64 a, i64 b) { return std::min(a, b); }
static i64 pick(bool test, i64 a, i64 b) { return test ? a : b; }
"""
TYPES = {"i32": (32, True), "u32": (32, False), "i64": (64, True), "u64": (64, False)}
MAX_GRID = 2**31 - 1 - INPUT_MARGIN
SAFE_LIMITS = [2**31 - 1, 2**30]
WEAK_LIMITS = [2**31 + 2**24, 2**32 - 1]


@dataclass(frozen=True)
class Number:
    """A C integer, beside the value that it would have if nothing wrapped."""

    machine: int
    exact: int
    bits: int
    signed: bool

    @staticmethod
    def of(value):
        return value if isinstance(value, Number) else Number(value, value, 32 if abs(value) < 2**31 else 64, True)

    def cast(self, bits, signed):
        return Number(wrap(self.machine, bits, signed), self.exact, bits, signed)

    def apply(self, operation, other):
        other = Number.of(other)
        bits, unsigned = max((self.bits, not self.signed), (other.bits, not other.signed))
        result = operation(self.cast(bits, not unsigned).machine, other.cast(bits, not unsigned).machine)
        if isinstance(result, bool):
            return result
        return Number(wrap(result, bits, not unsigned), operation(self.exact, other.exact), bits, not unsigned)


def define_operator(name, operation):
    def forwards(a, b):
        return Number.of(a).apply(operation, b)

    setattr(Number, f"__{name}__", forwards)
    setattr(Number, f"__r{name}__", lambda b, a: forwards(a, b))


for NAME in ("add", "sub", "mul", "and", "rshift", "lt", "le", "gt", "ge", "eq"):
    define_operator(NAME, getattr(operator, f"__{NAME}__"))
define_operator("truediv", divide)
define_operator("mod", lambda a, b: a - divide(a, b) * b)


def caster(bits, signed):
    return lambda value: Number.of(value).cast(bits, signed)


FUNCTIONS = {name: caster(*kind) for name, kind in TYPES.items()}
FUNCTIONS.update(
    allowed=lambda size: True,
    least=lambda a, b: FUNCTIONS["i64"](a).apply(min, b),
    pick=lambda test, a, b: FUNCTIONS["i64"](a if test else b),
)


@functools.cache
def as_python(text):
    return compile(text.replace("&&", "and").replace("||", "or"), "expression", "eval")


def evaluate(text, names):
    return eval(as_python(text), FUNCTIONS, names)


@dataclass(frozen=True)
class Shape:
    """The kernel stores at `index` for each `j` below `count`. `p` and `q` are its arguments, and `row` its block."""

    grid: str
    p: str
    q: str
    count: str
    index: str
    factors: tuple[str, ...]  # whose product the index stays below
    alignment: int = 1


SHAPES = {
    "rows": Shape("a", "b", "0", "p", "i32(row) * p + i32(j)", ("a", "b")),
    "strided": Shape("a", "b", "c", "p", "(i32(row) * p + i32(j)) * q", ("a", "b", "c")),
    "chunks": Shape("(a + 255) / 256", "a", "b", "256", "(i32(row) * 256 + i32(j)) * q", ("(a + 255)", "b")),
    "any chunks": Shape("(a + c - 1) / c", "c", "0", "p", "i32(row) * p + i32(j)", ("(a + c)", "1")),
    "whole chunks": Shape("a / 256", "a", "b", "256", "(i32(row) * 256 + i32(j)) * q", ("a", "b")),
    "flat": Shape("1", "a * b", "c", "p", "i32(j) * q", ("a", "b", "c")),
    "capped": Shape("least(a, 4096)", "b", "0", "p", "i32(row) * p + i32(j)", ("4096", "b")),
    "doubled": Shape("a", "pick(c > 1, b * 2, b)", "0", "p", "i32(row) * p + i32(j)", ("a", "b", "2")),
    "rounded": Shape("a", "(b + 63) & ~63", "0", "p", "i32(row) * p + i32(j)", ("a", "(b + 63)")),
    "vectors": Shape("a", "b", "0", "p / 16", "i64(row) * p + j * 16", ("a", "b"), alignment=16),
}


def product(factors, kind):
    return " * ".join(f"{kind}({factor})" for factor in factors)


def each_bounded(factors, limit, joint):
    """Bounds for the factors, whose product is about the limit."""
    free = [factor for factor in factors if not factor.isdigit()]
    share = limit / math.prod(int(factor) for factor in factors if factor.isdigit())
    return f" {joint} ".join(f"{factor} <= {int(share ** (1 / len(free)))}" for factor in free)


def divided(factors, limit):
    return f"{factors[0]} <= " + " / ".join([f"i64({limit})", *(f"i64({factor})" for factor in factors[1:])])


# Each is right if its limit is.
RIGHT_GUARDS = [
    lambda factors, limit: f"{product(factors, 'i64')} <= {limit}",
    lambda factors, limit: f"({product(factors, 'u64')} >> {limit.bit_length()}) == 0",
    lambda factors, limit: each_bounded(factors, limit, "&&"),
    divided,
]
FLAWED_GUARDS = [
    lambda factors, limit: f"{product(factors, 'u32')} <= {limit}",
    lambda factors, limit: f"i32({product(factors, 'i64')}) <= {limit // 2}",
    lambda factors, limit: f"{product(factors[1:], 'i64')} <= {limit}",
    lambda factors, limit: f"{product(factors, 'i64').replace(') * i64', ') + i64')} <= {limit}",
    lambda factors, limit: each_bounded(factors, limit, "||"),
    lambda factors, limit: f"allowed(a) || {divided(factors, limit)}",
    lambda factors, limit: f"mode == -1 || {divided(factors, limit)}",
    lambda factors, limit: f"mode < 0 || {divided(factors, limit)}",
]
RIGHT_ALIGNMENTS = ["b % 16 == 0", "(b & 31) == 0", "b / 16 * 16 == b", "b == 64 || b == 128"]
FLAWED_ALIGNMENTS = ["b % 8 == 0", "(b & 7) == 0", "a * b % 16 == 0", "b == 64 || b == 72", "b % 16 == 0 || a > 1"]


@dataclass(frozen=True)
class Pair:
    name: str
    kind: str
    size_type: str
    guards: tuple[str, ...]  # one for each launcher
    assumption = None

    @property
    def shape(self):
        return SHAPES[self.kind]

    def launcher(self, number):
        return f"launch_{self.name}_{number}"

    def source(self):
        shape, size = self.shape, self.size_type
        element = "float4" if shape.alignment > 1 else "char"
        text = f"""
static __global__ void {self.name}(char *out, i32 p, i32 q)
{{
    u32 row = blockIdx.x;
    for (i64 j = threadIdx.x; j < {shape.count}; j += blockDim.x) *({element} *)(out + ({shape.index})) = {{}};
}}
"""
        for number, guard in enumerate(self.guards):
            text += f"""void {self.launcher(number)}(char *out, {size} a, {size} b, {size} c, int mode)
{{
    if (a > 0 && b > 0 && c > 0 && ({guard})) {self.name}<<<{shape.grid}, 256>>>(out, {shape.p}, {shape.q});
}}
"""
        return text


def draw_guard(shape, chooser):
    is_right = chooser.random() < 0.6
    if shape.alignment > 1:
        return chooser.choice(RIGHT_ALIGNMENTS if is_right else FLAWED_ALIGNMENTS)
    if is_right or chooser.random() < 0.4:
        return chooser.choice(RIGHT_GUARDS)(shape.factors, chooser.choice(SAFE_LIMITS if is_right else WEAK_LIMITS))
    return chooser.choice(FLAWED_GUARDS)(shape.factors, chooser.choice(SAFE_LIMITS))


def generate(seed):
    chooser = random.Random(seed)
    kind = chooser.choice(list(SHAPES))
    guards = tuple(draw_guard(SHAPES[kind], chooser) for _ in range(chooser.choice([1, 1, 1, 2])))
    return Pair(f"k{seed}", kind, chooser.choice(list(TYPES)), guards)


def index_fails(shape, names, least_overshoot):
    count = Number.of(evaluate(shape.count, names)).machine
    if count < 1:
        return False
    index = evaluate(shape.index, {**names, "j": FUNCTIONS["i64"](count - 1)})
    has_wrapped = index.machine != index.exact and index.exact >= 2**31 + least_overshoot
    return index.exact < MAX_BUFFER and (has_wrapped or index.exact % shape.alignment != 0)


def fails_with(pair, guard, sizes, least_overshoot=2 * LEAST_OVERSHOOT):
    """Whether the last block goes wrong, in a launch that the guard lets through and whose values have not wrapped."""
    names = {name: FUNCTIONS["i32" if name == "mode" else pair.size_type](value) for name, value in sizes.items()}
    if any(number.machine != number.exact for number in names.values()):
        return False
    if not evaluate(f"a > 0 && b > 0 && c > 0 && ({guard})", names):
        return False
    grid, p, q = (Number.of(evaluate(text, names)) for text in (pair.shape.grid, pair.shape.p, pair.shape.q))
    if any(not 0 <= value.machine == value.exact <= MAX_GRID for value in (grid, p, q)) or not grid.machine:
        return False
    names = {"row": FUNCTIONS["u32"](grid - 1), "p": FUNCTIONS["i32"](p), "q": FUNCTIONS["i32"](q)}
    return index_fails(pair.shape, names, least_overshoot)


def sizes_to_try():
    widths = [1, 24, 72, 1000, 1293, 2**15, 46500, 2**16, 2**19 + 2**12, 2**20, 2**24]
    for b, c in itertools.product(widths, [1, 2, 1293]):
        totals = [2**30 + 2**23, 2**31 + 2**23, 2**32 - 2**24, 2**32 + 2**24, 2**33 + 2**24]
        for a in {2, 1293, 4096, 46500, *(total // b // scale for total in totals for scale in (1, c))}:
            yield {"a": a, "b": b, "c": c, "mode": -1}


def failing_sizes(pair):
    """Sizes at which some launcher of the pair fails, or None."""
    return next((sizes for sizes in sizes_to_try() for guard in pair.guards if fails_with(pair, guard, sizes)), None)
