"""Random CUDA in the forms that optimisers rewrite most: scales beside casts, and loops that they unroll.
The arithmetic is unsigned or cannot overflow, so every build means the same."""

import random
from typing import NamedTuple

THREAD = "blockIdx.x * (size_t)blockDim.x + threadIdx.x"
STARTS = [THREAD, "n", "table[threadIdx.x]", "blockIdx.x * n", "blockIdx.x"]
# Of the value {x}, a constant {k} and a power of two {p}.
UNSIGNED_STEPS = [
    *("{x} * {k}", "{x} / {k}", "{x} + {k}", "{x} * w", "{x} + w", "{x} + threadIdx.x", "{x} + blockIdx.y * 64"),
    *("({x} + {p} - 1) / {p}", "{x} / {p} * {p}", "{x} * {p} + threadIdx.x % {p}", "{x} / {p} * 2 * {p} + {x} % {p}"),
    *("{x} ^ 1", "{x} | 1", "{x} >> 1", "w > 5 ? {x} : {x} * 2"),
]
SIGNED_STEPS = ["{x} / {k}", "{x} >> 3", "{x} & -{p}", "{x} | 1", "{x} / {p} * {p}"]
USES = [*["out[{x}] = {{}};"] * 3, "for (size_t i = threadIdx.x; i < {x}; i += blockDim.x) out[i] = {{}};"]
SHARED_START = (
    "__shared__ {0} s; if (!threadIdx.x) s = ({0})blockIdx.x * columns; {1} __syncthreads(); size_t start = s;"
)
ROW_STARTS = [
    *["size_t start = (size_t)blockIdx.x * columns;"] * 5,
    SHARED_START.format("size_t", ""),
    SHARED_START.format("unsigned", ""),
    SHARED_START.format("size_t", "__syncthreads(); if (threadIdx.x == w) s = blockIdx.x * w;"),
]
LOOP_STARTS = ["0", "1", "threadIdx.x", "threadIdx.x % 32"]
LOOP_ENDS = ["columns", "columns", "columns / 4", "300"]
LOOP_STEPS = ["1", "2", "32", "96", "256", "(int)blockDim.x"]
LOOP_BODIES = ["sum += row[{i}]", "sum += row[{i}]", "if (row[{i}] > row[best]) best = c"]


class Source(NamedTuple):
    name: str
    kind: str
    text: str
    assumption: str = ""
    failing_launch: dict | None = None  # the oracle's, if it can run the kernel


def source(number, kind, parameters, lines):
    """The name is mangled, so that the PTX alone has the parameters' types."""
    body = "".join(f"    {line}\n" for line in lines if line)
    return Source(f"k{number}", kind, f"__global__ void k{number}({parameters})\n{{\n{body}}}\n")


def arithmetic_kernel(number):
    pick = random.Random(number)
    start = pick.choice(STARTS)
    steps = [("size_t", pick.choice(UNSIGNED_STEPS)) for _ in range(pick.randrange(3))]
    narrow = pick.choice(["unsigned", "unsigned", "int", "size_t"])
    steps.append((narrow, "{x}"))
    steps += [
        (narrow, pick.choice(SIGNED_STEPS if narrow == "int" else UNSIGNED_STEPS)) for _ in range(pick.randrange(3))
    ]
    steps.append(("long", "{x}"))
    steps += [("size_t", pick.choice(UNSIGNED_STEPS)) for _ in range(pick.randrange(2))]
    lines = [f"size_t x0 = {start};", "if (x0 >= n) return;" if start == THREAD else ""]
    for index, (kind, step) in enumerate(steps):
        value = step.format(x=f"x{index}", k=pick.choice([2, 3, 4, 7, 32, 100, 256]), p=2 ** pick.randrange(1, 9))
        lines.append(f"{kind} x{index + 1} = {value};")
    lines.append(pick.choice(USES).format(x=f"x{len(steps)}"))
    element = pick.choice(["char", "short", "float", "double", "float4"])
    parameters = f"{element} *out, const size_t *table, size_t n, unsigned w"
    return source(number, "arithmetic", parameters, lines)


def loop_kernel(number):
    pick = random.Random(number)
    counter = pick.choice(["int", "unsigned"])
    index = pick.choice(["c"] * 4 + ["(unsigned)c * 3", "(unsigned)c + w", "(unsigned)c / 2", "(size_t)c * 3"])
    body = pick.choice(LOOP_BODIES).format(i=index)
    lines = [
        pick.choice(ROW_STARTS),
        f"const float *row = x + start; float sum = 0; {counter} best = 0;",
        pick.choice(["", "", '_Pragma("unroll 2")', '_Pragma("unroll 8")']),
        f"for ({counter} c = {pick.choice(LOOP_STARTS)}; c < {pick.choice(LOOP_ENDS)}; c += {pick.choice(LOOP_STEPS)})",
        f"{body}; out[blockIdx.x] = sum + best;",
    ]
    parameters = f"const float *x, float *out, {counter} columns, unsigned w"
    return source(number, "unrolled_loop", parameters, lines)
