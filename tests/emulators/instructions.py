"""The pure instructions that generated kernels choose from: each a mnemonic, and the kinds of its operands."""

import itertools

# The kinds of register: integers by width, f32, f64, a predicate, and a small u32 such as a shift's count.
TYPE_OF = {"h": "b16", "r": "b32", "d": "b64", "f": "f32", "g": "f64", "p": "pred"}
INTEGERS = {16: "h", 32: "r", 64: "d"}
ORDERS = "eq ne lt le gt ge"


def forms(pattern, kinds, *choices):
    """forms("{}.u32", "rrr", "add sub") gives add.u32 and sub.u32. "-" stands for nothing."""
    for words in itertools.product(*(choice.split() for choice in choices)):
        yield pattern.format(*(word.strip("-") for word in words)), kinds


def integer_forms():
    for bits, k in INTEGERS.items():
        types = f"u{bits} s{bits}"
        yield from forms("{}.{}", k * 3, "add sub mul.lo mul.hi div rem min max", types)
        yield from forms("{}.{}", k * 4, "mad.lo mad.hi sad", types)
        yield from forms("{}.{}", k * 2, "neg abs", f"s{bits}")
        yield from forms("{}.{}", k * 3, "and or xor", f"b{bits}")
        yield from forms("{}.{}", k * 2, "not cnot mov", f"b{bits}")
        yield from forms("{}", k * 2 + "n", f"shl.b{bits} shr.u{bits} shr.s{bits}")
        yield from forms("setp.{}.{}", "p" + k * 2, ORDERS, types)
        yield from forms("selp.{}", k * 3 + "p", types)
        for other_bits, other in INTEGERS.items():
            yield from forms("cvt.{}.{}", k + other, types, f"u{other_bits} s{other_bits} u8 s8")
        yield from forms("cvt.sat.{}.{}", "r" + k, "u8 s8", types)
    for narrow, wide, bits in (("h", "r", 16), ("r", "d", 32)):
        yield from forms("mul.wide.{}", wide + narrow * 2, f"u{bits} s{bits}")
        yield from forms("mad.wide.{}", wide + narrow * 2 + wide, f"u{bits} s{bits}")
    for bits, k in ((32, "r"), (64, "d")):
        yield from forms("{}", "r" + k, f"popc.b{bits} clz.b{bits} bfind.u{bits} bfind.s{bits}")
        yield from forms("bfe.{}", k * 2 + "nn", f"u{bits} s{bits}")
        yield f"bfi.b{bits}", k * 3 + "nn"
        yield f"brev.b{bits}", k * 2
    yield from forms("shf.{}.{}.b32", "rrrn", "l r", "wrap clamp")
    yield from forms("{}", "rrrr", "prmt.b32 dp4a.u32.u32 dp4a.s32.s32 dp2a.lo.s32.u32 mad24.lo.s32")
    yield from forms("bmsk.{}.b32", "rnn", "wrap clamp")
    yield from forms("{}.pred", "ppp", "and or xor")
    yield "not.pred", "pp"


def float_forms():
    for k, types in (("f", "f32 ftz.f32"), ("g", "f64")):
        plain = TYPE_OF[k]
        yield from forms("{}{}.{}", k * 3, "add sub mul", "- .rn .rz .rm", types)
        yield from forms("fma.{}.{}", k * 4, "rn rp", types)
        yield from forms("{}.{}", k * 3, "min max div.rn", types)
        yield from forms("{}.{}", k * 2, "neg abs sqrt.rn rcp.rn rsqrt.approx", types)
        yield from forms("setp.{}.{}", "p" + k * 2, ORDERS + " equ neu ltu leu gtu geu num nan", types)
        yield from forms("cvt.{}.{}.{}", k * 2, "rni rzi rmi", plain, plain)
        yield f"copysign.{plain}", k * 3
        yield f"selp.{plain}", k * 3 + "p"
        for bits, integer in INTEGERS.items():
            yield from forms("cvt.rn.{}.{}", k + integer, plain, f"u{bits} s{bits}")
            yield from forms("cvt.{}.{}.{}", integer + k, "rzi rni", f"u{bits} s{bits}", plain)
    yield from forms("{}.approx{}.f32", "ff", "ex2 lg2 sin cos sqrt rcp", "- .ftz")
    yield from forms("div.{}{}.f32", "fff", "approx full", "- .ftz")
    yield from forms("cvt.rzi.ftz.{}.f32", "rf", "u32 s32")
    yield from forms("cvt.rn{}.f32.f64", "fg", "- .ftz")
    yield from forms("cvt{}.f64.f32", "gf", "- .ftz")
    yield "cvt.sat.f32.f32", "ff"
    for k, types in (("h", "f16 bf16"), ("r", "f16x2 bf16x2")):
        yield from forms("{}.{}", k * 3, "add sub mul min", types)
        yield from forms("fma.rn.{}", k * 4, types)
    yield from forms("cvt.rn.{}.f32", "hf", "f16 bf16")
    yield from forms("cvt.f32.{}", "fh", "f16 bf16")


PURE = [*integer_forms(), *float_forms()]
