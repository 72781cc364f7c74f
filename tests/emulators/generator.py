"""Random PTX kernels whose result is the same under every schedule, so that any two emulators must agree on it.

A kernel takes one buffer. Its first region is only read. In each other, a thread has a slot to itself, or all threads
apply one commutative atomic operation to a cell. Each result is mixed into %sum, so that a later one cannot hide it.
"""

import random

from emulators.instructions import PURE, TYPE_OF

REGION_BYTES = 8192  # as in run_both.c
POOL = 4  # registers of each kind
LAUNCHES = ["1 1 32 1 1", "2 1 64 1 1", "3 1 8 4 3", "1 2 40 2 1", "2 2 7 1 1", "1 1 16 2 8"]  # grid x y, block x y z
EDGES = [0, 1, 2, 7, 31, 32, 64, 255, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63, -1, -2]
REALS = {
    "f": ["0f00000000", "0f80000000", "0f3F800000", "0fC0490FDB", "0f00000001", "0f7F800000", "0f4F000000"],
    "g": ["0d0000000000000000", "0d3FF0000000000000", "0dC00921FB54442D18", "0d7FF0000000000000", "0d41E0000000000000"],
}
BITS = {"h": 16, "r": 32, "d": 64}
# The type of an element, its bytes, the kind of register that holds it, and how many make one access.
SHAPES = [
    (name, size, kind, count)
    for name, size, kind in [("u8", 1, "h"), ("s8", 1, "r"), ("b16", 2, "h"), ("s16", 2, "d"), ("b32", 4, "r"),
                             ("f32", 4, "f"), ("b64", 8, "d")]
    for count in (1, 1, 2, 4)
    if size * count <= 16
]  # fmt: skip
COMMUTATIVE = ["add.u32", "min.s32", "max.u32", "and.b32", "or.b32", "xor.b32", "add.u64", "max.s64", "xor.b64"]
SHARED_BYTES, LOCAL_BYTES = 4096, 64
# Regions: 0 is the input, 1 to 10 take stores of each size in two orders, then come these.
CELLS, OWN_CELLS, RESULTS = 11, 12, 13


class Body:
    """Writes the statements of one function."""

    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees
        self.lines, self.declarations, self.count = [], [], 0

    def emit(self, *lines):
        self.lines += lines

    def label(self):
        self.count += 1
        return f"L{self.count}"

    def fresh(self, kind):
        """A register that is set once, as a compiler's are. The warp emulator may compute such a one ahead of time."""
        self.count += 1
        self.declarations.append(f".reg .{TYPE_OF[kind]} %t{self.count};")
        return f"%t{self.count}"

    def compute(self, kind, mnemonic, *sources):
        result = self.fresh(kind)
        self.emit(f"{mnemonic} {result}, {', '.join(map(str, sources))};")
        return result

    def register(self, kind):
        return f"%{kind}{self.rng.randrange(POOL)}"

    def source(self, kind):
        is_constant = self.rng.random() < 0.2
        if kind == "n":
            return self.rng.randrange(70) if is_constant else self.compute("r", "and.b32", self.register("r"), 127)
        if is_constant and kind in BITS:
            return self.compute(kind, f"mov.{TYPE_OF[kind]}", self.rng.choice(EDGES) % 2 ** BITS[kind])
        return self.rng.choice(REALS[kind]) if is_constant and kind in REALS else self.register(kind)

    def guard(self):
        return f"@{self.rng.choice(['', '!'])}{self.register('p')} " if self.rng.random() < 0.2 else ""

    def keep(self, kind, value):
        if kind == "p":
            value = self.compute("r", "selp.b32", 5, 3, value)
        elif kind == "h":
            value = self.compute("r", "cvt.u32.u16", value)
        elif kind in "dg":
            low, high = self.fresh("r"), self.fresh("r")
            self.emit(f"mov.b64 {{{low}, {high}}}, {value};")
            value = self.compute("r", "mad.lo.u32", high, 77, low)
        elif kind == "f":
            value = self.compute("r", "mov.b32", value)
        self.emit(f"mad.lo.u32 %sum, %sum, 0x9e3779b1, {value};", "shf.l.wrap.b32 %sum, %sum, %sum, 13;")

    def assign(self, kind, mnemonic, *sources, guard=""):
        result = self.register(kind)
        self.emit(f"{guard}{mnemonic} {result}, {', '.join(map(str, sources))};")
        self.keep(kind, result)

    def arithmetic(self):
        mnemonic, kinds = self.rng.choice(PURE)
        self.assign(kinds[0], mnemonic, *map(self.source, kinds[1:]), guard=self.guard())

    def invariant(self):
        """Arithmetic on values that are the same for a whole block, or for a thread of every block."""
        specials = self.rng.choices(["%tid.x", "%tid.y", "%laneid", "%ctaid.x", "%ntid.x", "%nctaid.y"], k=2)
        first, second = (self.compute("r", "mov.b32", special) for special in specials)
        self.assign("r", "xor.b32", self.compute("r", "mad.lo.u32", first, 1000003, second), self.register("r"))

    def index(self, count):
        """Below a power of two. Each pattern has its own fast path in the warp emulator."""
        pattern = self.rng.choice(["%thread", "%thread", "%block", "%sum"])
        scaled = self.compute("r", "mad.lo.u32", pattern, self.rng.choice([1, 1, 2, 33, -1]), self.rng.randrange(40))
        return self.compute("r", "and.b32", scaled, count - 1)

    def access(self, verb, space, shape, address):
        name, _, kind, count = shape
        registers = [f"%{kind}{i}" for i in self.rng.sample(range(POOL), count)]
        values, vector = (f"{{{', '.join(registers)}}}", f".v{count}") if count > 1 else (registers[0], "")
        operands = f"{values}, [{address}]" if verb == "ld" else f"[{address}], {values}"
        self.emit(f"{self.guard()}{verb}{space}{vector}.{name} {operands};")
        for register in registers if verb == "ld" else []:
            self.keep(kind, register)

    def in_buffer(self, region, index, size):
        return f"{self.compute('d', 'mad.wide.u32', index, size, '%buffer')}+{region * REGION_BYTES}"

    def in_variable(self, space, name, index, size):
        """The state space to name, and the address."""
        if self.rng.random() < 0.3:
            return "", self.compute("d", "mad.wide.u32", index, size, self.compute("d", f"cvta{space}.u64", name))
        return space, self.compute("r", "mad.lo.u32", index, size, self.compute("r", "mov.u32", name))

    def shape(self):
        shape = self.rng.choice(SHAPES)
        return shape, shape[1] * shape[3]

    def global_access(self):
        shape, size = self.shape()
        space = self.rng.choice([".global", ".global", ".volatile.global", ""])
        if self.rng.random() < 0.6:
            self.access("ld", space, shape, self.in_buffer(0, self.index(REGION_BYTES // size), size))
        else:
            is_reversed = self.rng.random() < 0.3
            slot = self.compute("r", "sub.u32", 511, "%id") if is_reversed else "%id"
            self.access("st", space, shape, self.in_buffer(size.bit_length() + 5 * is_reversed, slot, size))

    def local_access(self):
        shape, size = self.shape()
        space, address = self.in_variable(".local", "own", self.index(LOCAL_BYTES // size), size)
        self.access(self.rng.choice(["ld", "st"]), space, shape, address)

    def atomic(self):
        if self.rng.random() < 0.3:  # on the thread's own cell, where any operation has one result
            operation, kinds = self.rng.choice(
                [("add.u32", "r"), ("exch.b64", "d"), ("cas.b32", "rr"), ("inc.u32", "r"), ("add.f32", "f")]
            )
            cell = self.in_buffer(OWN_CELLS, "%id", 8)
            self.assign(kinds[0], f"atom.global.{operation}", f"[{cell}]", *map(self.register, kinds))
            return
        number = self.rng.randrange(len(COMMUTATIVE))
        operation = COMMUTATIVE[number]
        kind, index = "d" if operation.endswith("64") else "r", self.compute("r", "add.u32", self.index(4), 4 * number)
        if self.rng.random() < 0.5:
            space, address = self.in_variable(".shared", "cells", index, 8)
        else:
            space, address = ".global", self.in_buffer(CELLS, index, 8)
        start = self.rng.choice([f"red{space}.{operation}", f"atom{space}.{operation} {self.fresh(kind)},"])
        self.emit(f"{self.guard()}{start} [{address}], {self.register(kind)};")

    def exchange(self):
        """Through shared memory, between barriers."""
        shape, size = self.shape()
        space, address = self.in_variable(".shared", "tile", "%thread", size)
        self.access("st", space, shape, address)
        if self.rng.random() < 0.3:
            kind, mnemonic = self.rng.choice([("r", "popc.u32"), ("p", "and.pred"), ("p", "or.pred")])
            self.assign(kind, f"bar.red.{mnemonic}", 0, self.register("p"))
        else:
            self.emit("bar.sync 0;")
        shape, size = self.shape()
        space, address = self.in_variable(".shared", "tile", self.index(SHARED_BYTES // size), size)
        self.access("ld", space, shape, address)
        self.emit("bar.sync 0;")

    def collective(self):
        """Of a whole warp, or of the lanes that take a branch."""
        members, end, is_partial = "%members", self.label(), self.rng.random() < 0.4
        if is_partial:
            takes_part = self.compute("p", "mov.pred", self.register("p"))
            members = self.compute("r", "vote.sync.ballot.b32", takes_part, members)
            self.emit(f"@!{takes_part} bra {end};")
        choice = self.rng.randrange(6)
        if choice == 0:
            kind, mode = self.rng.choice([("p", "all.pred"), ("p", "any.pred"), ("p", "uni.pred"), ("r", "ballot.b32")])
            self.assign(kind, f"vote.sync.{mode}", self.register("p"), members)
        elif choice == 1:
            self.assign("r", f"match.{self.rng.choice(['any', 'all'])}.sync.b32", self.index(4), members)
        elif choice == 2:
            self.assign("r", f"redux.sync.{self.rng.choice(COMMUTATIVE[:6])}", self.register("r"), members)
        else:
            self.shuffle(members)
        self.emit(f"{end}:")

    def shuffle(self, members):
        mode, width = self.rng.choice(["up", "down", "bfly", "idx"]), self.rng.choice([32, 32, 16, 4])
        control = (32 - width) << 8 | (0 if mode == "up" else 31)
        lane = self.rng.choice([self.rng.randrange(32), self.index(32)])
        own_lane, value, in_range = self.compute("r", "mov.b32", "%laneid"), self.fresh("r"), self.fresh("p")
        self.emit(f"shfl.sync.{mode}.b32 {value}|{in_range}, {self.register('r')}, {lane}, {control}, {members};")
        # What comes from a lane that is no member is undefined. Both emulators give the lane its own value.
        self.keep("r", self.compute("r", f"shfl.sync.{mode}.b32", own_lane, lane, control, members))
        self.keep("p", in_range)
        self.assign("r", "mov.b32", value)

    def call(self):
        if not self.callees:
            return
        target, prototype = self.rng.choice(self.callees), ""
        if self.rng.random() < 0.3:
            addresses = [self.compute("d", "mov.u64", self.rng.choice(self.callees)) for _ in range(2)]
            target, prototype = self.compute("d", "selp.b64", *addresses, self.register("p")), ", prototype"
        result = self.register("r")
        self.emit(
            "{ .param .b64 a; .param .b32 b; .param .b32 c;",
            "prototype: .callprototype (.param .b32 _) _ (.param .b64 _, .param .b32 _);" if prototype else "",
            "st.param.b64 [a], %buffer; st.param.b32 [b], %sum;",
            f"call (c), {target}, (a, b){prototype};",
            f"ld.param.b32 {result}, [c]; }}",
        )
        self.keep("r", result)

    def branch(self, depth, is_uniform):
        is_uniform &= self.rng.random() < 0.3
        test = self.compute("p", "setp.eq.u32", "%block", 0) if is_uniform else self.register("p")
        otherwise, end = self.label(), self.label()
        self.emit(f"@{test} bra {otherwise};")
        self.statements(depth + 1, is_uniform)
        self.emit(f"bra {end};", f"{otherwise}:")
        self.statements(depth + 1, is_uniform)
        self.emit(f"{end}:")

    def switch(self, depth):
        table, end, cases = self.label(), self.label(), [self.label() for _ in range(3)]
        self.emit(f"{table}: .branchtargets {', '.join([*cases, end])};")
        self.emit(f"brx.idx {self.index(4)}, {table};")
        for case in cases:
            self.emit(f"{case}:")
            self.statements(depth + 2, is_uniform=False)
            self.emit(self.rng.choice([f"bra {end};", ""]))
        self.emit(f"{end}:")

    def loop(self, depth, is_uniform):
        is_uniform &= self.rng.random() < 0.5
        # A warp gives way to others after 64 trips.
        trips = self.rng.choice([3, 3, 5, 70] if depth == 0 else [2]) if is_uniform else self.index(4)
        left, start, end = self.compute("r", "mov.b32", trips), self.label(), self.label()
        self.emit(f"{start}:")
        self.statements(depth + (2 if trips == 70 else 1), is_uniform)
        if not is_uniform and self.rng.random() < 0.4:
            self.emit(f"@{self.register('p')} bra {end};")
        self.emit(f"sub.u32 {left}, {left}, 1;")
        self.emit(f"@{self.compute('p', 'setp.gt.s32', left, 0)} bra {start};", f"{end}:")

    def statements(self, depth, is_uniform, count=None):
        """`is_uniform` says that every thread of the block comes here."""
        choices = [self.arithmetic] * 16 + [self.global_access] * 3
        choices += [self.invariant, self.local_access, self.atomic, self.call]
        if is_uniform:
            choices += [self.exchange, self.collective] * 2
        if depth < 3:
            choices += [lambda: self.branch(depth, is_uniform), lambda: self.loop(depth, is_uniform)]
        if depth < 1:
            choices.append(lambda: self.switch(depth))
        for _ in range(count or self.rng.randint(1, 4)):
            self.rng.choice(choices)()

    def start(self):
        """Sets every register that statements read, given %buffer and %sum."""
        self.emit("mov.b32 %thread, 0; mov.b32 %block, 0; mov.b32 %id, 1;")
        for axis in "zyx":
            size, place = (self.compute("r", "mov.b32", f"%{name}.{axis}") for name in ("ntid", "tid"))
            self.emit(f"mad.lo.u32 %thread, %thread, {size}, {place}; mul.lo.u32 %id, %id, {size};")
            size, place = (self.compute("r", "mov.b32", f"%{name}.{axis}") for name in ("nctaid", "ctaid"))
            self.emit(f"mad.lo.u32 %block, %block, {size}, {place};")
        self.emit("mov.b32 %threads, %id; mad.lo.u32 %id, %id, %block, %thread; add.u32 %sum, %sum, %id;")
        first = self.in_buffer(0, self.compute("r", "and.b32", "%sum", 511), 8).partition("+")[0]
        for i in range(POOL):
            for kind in "hrdfg":
                self.emit(f"ld.global.{TYPE_OF[kind]} %{kind}{i}, [{first}+{8 * self.rng.randrange(512)}];")
            self.emit(f"setp.lt.s32 %p{i}, %r{i}, {self.rng.choice([0, 2, 1 << 30])};")
        self.emit(*(f"st.local.b64 [own+{at}], %d{at // 8 % POOL};" for at in range(0, LOCAL_BYTES, 8)))

    def text(self, heading):
        pools = [f".reg .{name} %{kind}<{POOL}>;" for kind, name in TYPE_OF.items()]
        fixed = ".reg .b32 %thread, %threads, %block, %id, %members, %sum; .reg .b64 %buffer;"
        own = f".local .align 16 .b8 own[{LOCAL_BYTES}];"
        return "\n".join([heading, "{", *pools, fixed, own, *self.declarations, *self.lines, "}", ""])


def function(rng, name, callees):
    body = Body(rng, callees)
    body.emit("ld.param.b64 %buffer, [buffer]; ld.param.b32 %sum, [seed];")
    body.start()
    body.statements(2, is_uniform=False)
    body.emit("st.param.b32 [result], %sum;", f"@{body.register('p')} ret;")
    body.statements(2, is_uniform=False)
    body.emit("st.param.b32 [result], %sum;", "ret;")
    return body.text(f".func (.param .b32 result) {name}(.param .b64 buffer, .param .b32 seed)")


def fill_shared(body, name, size):
    at, start = body.compute("r", "mul.lo.u32", "%thread", 4), body.label()
    body.emit(f"{start}:")
    inside = body.compute("p", "setp.lt.u32", at, size)
    address = body.compute("r", "add.u32", at, body.compute("r", "mov.u32", name))
    body.emit(f"@{inside} st.shared.b32 [{address}], {at};", f"mad.lo.u32 {at}, %threads, 4, {at};")
    body.emit(f"@{inside} bra {start};")


def kernel(rng, callees):
    body = Body(rng, callees)
    body.emit("ld.param.b64 %buffer, [buffer]; mov.b32 %sum, 0;")
    body.start()
    lanes_left = body.compute("r", "sub.u32", "%threads", body.compute("r", "and.b32", "%thread", -32))
    body.emit(f"bmsk.clamp.b32 %members, 0, {lanes_left};")
    fill_shared(body, "tile", SHARED_BYTES)
    fill_shared(body, "cells", 512)
    body.emit("bar.sync 0;")
    body.statements(0, is_uniform=True, count=40)
    body.emit("bar.sync 0;")
    space, cell = body.in_variable(".shared", "cells", body.compute("r", "and.b32", "%thread", 63), 8)
    body.keep("d", body.compute("d", f"ld{space}.b64", f"[{cell}]"))
    body.emit("bar.sync 0;")
    slot = body.in_buffer(RESULTS, "%id", 4)
    body.emit(f"st.global.b32 [{slot}], %sum;", f"@{body.register('p')} exit;")
    body.statements(2, is_uniform=False)
    body.emit(f"st.global.b32 [{slot}], %sum;", "ret;")
    return body.text(".visible .entry k(.param .b64 buffer)")


def generate(seed):
    """A module with the kernel `k`, and its launch."""
    rng = random.Random(seed)
    parts = [".version 8.3\n.target sm_90\n.address_size 64\n"]
    parts.append(f".shared .align 16 .b8 tile[{SHARED_BYTES}];\n.shared .align 8 .b8 cells[512];\n")
    names = []
    for name in ("first", "second"):
        parts.append(function(rng, name, [*names]))
        names.append(name)
    return "".join([*parts, kernel(rng, names)]), rng.choice(LAUNCHES)
