"""Prints a generated kernel as CUDA, one statement a step.

Every variable is unsigned, and is cast where a step reads it as signed. So nothing overflows a signed type, and the
source means the same to every optimiser as the steps do to the oracle."""

UNSIGNED = {1: "bool", 8: "unsigned char", 16: "unsigned short", 32: "unsigned", 64: "unsigned long"}
SIGNED = {1: "bool", 8: "signed char", 16: "short", 32: "int", 64: "long"}
SPECIAL = {"tid.x": "threadIdx.x", "ntid.x": "blockDim.x", "ctaid.x": "blockIdx.x", "nctaid.x": "gridDim.x"}
WRAPPING = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<"}
INTERPRETING = {"div": "/", "rem": "%", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "ne": "!=", "eq": "=="}

# {t} is the sources' type with the step's signedness, {u} is that type unsigned, and {t8} to {t64} are other widths.
EXPRESSIONS = {
    **dict.fromkeys(["parameter", "special", "copy", "narrow", "low_half"], "{0}"),
    **{op: "{0} " + sign + " {1}" for op, sign in WRAPPING.items()},
    **{op: "({t}){0} " + sign + " ({t}){1}" for op, sign in INTERPRETING.items()},
    **{op: op + "(({t}){0}, ({t}){1})" for op in ("min", "max")},
    **dict.fromkeys(["select", "branch"], "{2} ? {0} : {1}"),
    **dict.fromkeys(["widen", "cut_by_mask", "cut_by_shifts", "cut_by_cvt"], "({t32}){0}"),
    **dict.fromkeys(["to_float", "index_to_float"], "({t}){0}"),
    "load": "((const {u} *)table)[{1}]",
    "mad": "{0} * {1} + {2}",
    "not": "~{0}",
    "abs": "({t}){0} < 0 ? -{0} : {0}",
    "shr": "({t}){0} >> {1}",
    "mul_wide": "({t64})({t32}){0} * ({t32}){1}",
    "mul24": "__{unsigned}mul24({0}, {1})",
    "extend8": "({t8}){0}",
    "extend16": "({t16}){0}",
    "float_min": "fminf({0}, {1})",
    # A cast would be undefined for a float that is too large.
    "from_float": "__float2{unsigned}{integer}_rz({0})",
    "atomic": "atomicAdd((unsigned *)table, {0})",
}
STATEMENTS = {
    "guard": "if (!{0}) return;",
    "loop": "do {{",
    "repeat": "}} while ({0});",
    "store": "*({u} *)(out + {0}) = 0;",
    "store_value": "*({u} *)(out + {0}) = {1};",
    "store_float": "*(float *)(out + {0}) = {1};",
}


def operand(source, bits):
    if isinstance(source, int):
        return f"{source}{'ul' if bits == 64 else 'u'}"
    return SPECIAL.get(source, source.removeprefix("%"))


def statement(step):
    types = SIGNED if step.signed else UNSIGNED
    fields = {f"t{bits}": name for bits, name in types.items()}
    fields.update(t=types[step.bits], u=UNSIGNED[step.bits], unsigned="" if step.signed else "u")
    fields.update(integer="ll" if step.result_bits == 64 else "int")
    sources = [operand(source, step.bits) for source in step.sources]
    if step.result is None:
        return STATEMENTS[step.op].format(*sources, **fields)
    return f"{step.result[1:]} = {EXPRESSIONS[step.op].format(*sources, **fields)};"


def kernel_source(kernel):
    parameters = ["char *out", "void *table" if kernel.has("atomic") else "const void *table"]
    parameters += [f"{(SIGNED if p.signed else UNSIGNED)[p.bits]} {p.name}" for p in kernel.parameters]
    variables = {
        step.result[1:]: "float" if step.result.startswith("%f") else UNSIGNED[step.result_bits]
        for step in kernel.steps
        if step.result
    }
    lines = [" ".join(f"{kind} {name};" for name, kind in variables.items()), *map(statement, kernel.steps)]
    body = "".join(f"    {line}\n" for line in lines)
    return f"__global__ void {kernel.name}({', '.join(parameters)})\n{{\n{body}}}\n"
