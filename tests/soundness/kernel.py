"""A generated kernel: straight-line steps with guards and loops."""

from dataclasses import dataclass, field


@dataclass
class Step:
    op: str
    bits: int  # of the sources
    signed: bool
    result: str | None
    sources: tuple  # registers, constants, and the names of inputs
    result_bits: int = 0
    # Set by the generator alone, on a hash's arithmetic and on a store of data that is the user's own business.
    excused: bool = False
    # Set by the generator alone, on an unsigned step that is no test of range: a negative source is a wrap there.
    wants_natural: bool = False


@dataclass
class Input:
    """A parameter, a launch dimension or a loaded value, with the window in which the oracle tries it."""

    name: str
    bits: int
    signed: bool
    low: int
    high: int
    assumed: bool  # the checker is told of the window


@dataclass
class Kernel:
    name: str
    kind: str
    steps: list[Step] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)
    parameters: list[Input] = field(default_factory=list)  # after the two pointers
    product_limits: list[tuple[str, str, int]] = field(default_factory=list)

    def has(self, op):
        return any(step.op == op for step in self.steps)

    @property
    def assumption(self):
        terms = [f"{i.name} >= {i.low} && {i.name} <= {i.high}" for i in self.inputs.values() if i.assumed]
        terms += [f"{a} * {b} <= {limit}" for a, b, limit in self.product_limits]
        return " && ".join(terms)

    def remove_dead_steps(self):
        live, before = set(), None
        while live != before:
            before = set(live)
            for step in reversed(self.steps):
                if step.result is None or step.result in live:
                    live.update(step.sources)
        self.steps = [step for step in self.steps if step.result is None or step.result in live]
        live.update(DIMENSIONS[name] for name in live & DIMENSIONS.keys())
        self.inputs = {name: value for name, value in self.inputs.items() if name in live}
        self.product_limits = [limit for limit in self.product_limits if set(limit[:2]) <= live]


# The launch dimension that reading a special register brings into play.
DIMENSIONS = {"tid.x": "blockDim.x", "ntid.x": "blockDim.x", "ctaid.x": "gridDim.x", "nctaid.x": "gridDim.x"}
