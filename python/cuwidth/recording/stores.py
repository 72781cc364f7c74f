"""Finds which of a kernel's parameters it may write through, from the text of its Triton IR.

The analysis follows each stored-to address back to the parameters. It errs towards "written": values that share a name
are one, and so are all that a loop or a branch carries.
"""

from __future__ import annotations

import collections
import re

_VALUE = re.compile(r"%[\w.$-]+")
_OPERATION = re.compile(r'(?P<indent> *)(?:(?P<results>%[^=]*) = )?"?(?P<name>[\w.^]+)(?P<rest>.*)')
_WRITES_FIRST_OPERAND = re.compile(r"store|atomic|scatter|descriptor_reduce|tma_reduce|local_to_global|tensormap")
_MAY_WRITE_ANY_OPERAND = re.compile(r"\.call$|inline_asm|extern_elementwise|warp_specialize|^cf\.")
_READS = re.compile(r"load$|descriptor_gather$")


def written_parameters(ir: str) -> list[int]:
    """Their positions in the IR's signature."""
    sources: dict[str, set[str]] = collections.defaultdict(set)
    parameters: list[str] = []
    pending: list[str] = []
    carried: dict[int, list[str]] = {}  # by the indentation of the loop or branch
    for line in ir.splitlines():
        if not (operation := _OPERATION.match(line)):
            continue
        name, indent = operation["name"], len(operation["indent"])
        results, operands = _VALUE.findall(operation["results"] or ""), _VALUE.findall(operation["rest"])
        if name == "tt.func" and operation["rest"].startswith(" public"):
            parameters = operands
        elif name in ("scf.for", "scf.while", "scf.if"):
            results = carried[indent] = results + re.findall(rf"({_VALUE.pattern}) = ", operation["rest"])
        elif name in ("scf.yield", "scf.condition"):
            results = carried.get(indent - 2, [])
        elif name.startswith("^"):  # a block's arguments, as in the body of a `while`
            results, operands = operands, carried.get(indent, [])
        elif _WRITES_FIRST_OPERAND.search(name):
            pending += operands[:1]
        elif _MAY_WRITE_ANY_OPERAND.search(name):
            pending += operands
        if not _READS.search(name):
            for result in results:
                sources[result].update(operands)
    reached = set()
    while pending:
        if (value := pending.pop()) not in reached:
            reached.add(value)
            pending += sources[value]
    return [position for position, parameter in enumerate(parameters) if parameter in reached]
