"""Prints a generated kernel as PTX, one or two instructions a step."""

LOOP_LABEL = "$LOOP"

# {t} is the type with its signedness, {b} its width alone, {d} the result and {to} the result's width.
TEMPLATES = {
    "parameter": "ld.param.u{b} {d}, [{kernel}_param_{position}];",
    "special": "mov.u32 {d}, %{0};",
    "load": "mad.wide.u32 %address, {1}, {bytes}, %table;\nld.global.u{b} {d}, [%address];",
    "copy": "mov.b{b} {d}, {0};",
    "add": "add.s{b} {d}, {0}, {1};",
    "sub": "sub.s{b} {d}, {0}, {1};",
    "mul": "mul.lo.s{b} {d}, {0}, {1};",
    "mad": "mad.lo.s{b} {d}, {0}, {1}, {2};",
    "not": "not.b{b} {d}, {0};",
    "abs": "abs.s{b} {d}, {0};",
    **{op: op + ".b{b} {d}, {0}, {1};" for op in ("shl", "and", "or", "xor")},
    **{op: op + ".{t} {d}, {0}, {1};" for op in ("shr", "div", "rem", "min", "max")},
    **{op: "setp." + op + ".{t} {d}, {0}, {1};" for op in ("lt", "le", "gt", "ge", "ne", "eq")},
    "select": "selp.b{b} {d}, {0}, {1}, {2};",
    "branch": "mov.b{b} {d}, {1};\n@!{2} bra $JOIN{step};\nmov.b{b} {d}, {0};\n$JOIN{step}:",
    "widen": "cvt.{sign}64.{sign}32 {d}, {0};",
    "mul_wide": "mul.wide.{sign}32 {d}, {0}, {1};",
    "mul24": "mul24.lo.{t} {d}, {0}, {1};",
    **dict.fromkeys(["narrow", "low_half"], "cvt.u{to}.u{b} {d}, {0};"),
    "extend8": "cvt.{sign}32.{sign}8 {d}, {0};",
    "extend16": "cvt.{sign}32.{sign}16 {d}, {0};",
    **dict.fromkeys(["to_float", "index_to_float"], "cvt.rn.f32.{t} {d}, {0};"),
    "float_min": "min.f32 {d}, {0}, {1};",
    "from_float": "cvt.rzi.{sign}{to}.f32 {d}, {0};",
    "atomic": "atom.global.add.u32 {d}, [%table], {0};",
    # The ways in which compilers narrow a 64-bit register and widen it again.
    "cut_by_mask": "and.b64 {d}, {0}, 4294967295;",
    "cut_by_shifts": "shl.b64 %raised{step}, {0}, 32;\nshr.s64 {d}, %raised{step}, 32;",
    "cut_by_cvt": "cvt.s64.s32 {d}, {0};",
    "guard": "@!{0} bra $DONE;",
    "loop": LOOP_LABEL + ":",
    "repeat": "@{0} bra " + LOOP_LABEL + ";",
    "store": "add.s64 %address, %out, {0};\nst.global.u{b} [%address], %zero;",
    "store_value": "add.s64 %address, %out, {0};\nst.global.u{b} [%address], {1};",
    "store_float": "add.s64 %address, %out, {0};\nst.global.f32 [%address], {1};",
}


def symbol(kernel):
    """Mangled, since only that tells the checker which parameters are signed."""
    letters = {(32, True): "i", (32, False): "j", (64, True): "l", (64, False): "m"}
    pointers = "PvS_" if kernel.has("atomic") else "PvPKv"
    return f"_Z{len(kernel.name)}{kernel.name}{pointers}" + "".join(
        letters[p.bits, p.signed] for p in kernel.parameters
    )


def instruction(kernel, number, step):
    sign = "s" if step.signed else "u"
    names = [parameter.name for parameter in kernel.parameters]
    position = 2 + names.index(step.sources[0]) if step.op == "parameter" else None
    fields = {"t": f"{sign}{step.bits}", "b": step.bits, "bytes": step.bits // 8, "sign": sign, "d": step.result}
    fields.update(to=step.result_bits, kernel=symbol(kernel), position=position, step=number)
    return TEMPLATES[step.op].format(*step.sources, **fields)


def kernel_ptx(kernel):
    name, widths = symbol(kernel), [64, 64] + [parameter.bits for parameter in kernel.parameters]
    parameters = ", ".join(f".param .u{bits} {name}_param_{i}" for i, bits in enumerate(widths))
    return "\n".join(
        [
            f".visible .entry {name}({parameters})",
            "{",
            ".reg .pred %p<200>; .reg .b16 %h<200>; .reg .b32 %r<200>, %zero; .reg .f32 %f<200>;",
            ".reg .b64 %rd<200>, %raised<200>, %out, %table, %address;",
            f"ld.param.u64 %out, [{name}_param_0];",
            f"ld.param.u64 %table, [{name}_param_1];",
            "cvta.to.global.u64 %out, %out; cvta.to.global.u64 %table, %table; mov.b32 %zero, 0;",
            *(instruction(kernel, number, step) for number, step in enumerate(kernel.steps)),
            "$DONE:\nret;\n}\n",
        ]
    )


def module_ptx(kernels):
    return ".version 8.0\n.target sm_90\n.address_size 64\n\n" + "\n".join(map(kernel_ptx, kernels))
