"""Finds or makes the operands that a rule asks for, and records its statements."""

import contextlib
import itertools
import random
from dataclasses import replace

from .program import NAME, Block, Input, Statement, join
from .values import (
    BOOL,
    CALLS,
    COMPLEX,
    FLOATS,
    INDICES,
    INTEGERS,
    ONE,
    Flaw,
    Size,
    Value,
    count_elements,
    fixed,
    product,
)

#: Around the widths of vectors, tiles and workgroups, and the lengths at which work is split.
LARGE_SIZES = (16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 96, 100, 127, 128, 129, 200, 256, 257, 300)
HUGE_SIZES = (512, 1000, 1025, 2048, 4099, 4100, 9000, 16384, 33000, 65536, 70001, 140000)


class Unfit(Exception):
    """The rule does not apply here."""


class Builder(random.Random):
    def start(self, rules, dtypes, palette, large):
        """Programs may use `dtypes`, and favour those in `palette`."""
        self.rules, self.dtypes, self.palette, self.large = rules, dtypes, palette, large
        self.most_elements = 300_000 if large else 3000
        self.inputs, self.block, self.depth = [], Block("program"), 0
        self.values, self.visible, self.variables = {}, [], []
        self.fed_flaws = Flaw.ALL
        self.numbers = itertools.count()
        self.dynamic_sizes = [self.new_dynamic_size() for _ in range(self.choice((0, 2, 3, 3)))]

    def chance(self, probability):
        return self.random() < probability

    def require(self, condition):
        if not condition:
            raise Unfit

    def grow(self, count):
        """Applies `count` rules."""
        rules, weights = zip(*self.rules.items(), strict=True)
        for _ in range(20 * count):
            lists = (self.inputs, self.visible, self.variables, self.block.statements)
            lengths = [len(each) for each in lists]
            try:
                self.choices(rules, weights)[0](self)
                count -= 1
            except Unfit:
                for each, length in zip(lists, lengths, strict=True):
                    del each[length:]
            if count == 0:
                return

    @contextlib.contextmanager
    def nested(self, name, parameters=()):
        outer, length = self.block, len(self.visible)
        self.block = Block(f"{name}{next(self.numbers)}", list(parameters))
        self.visible += parameters
        self.depth += 1
        try:
            yield self.block
        finally:
            self.block, self.depth = outer, self.depth - 1
            del self.visible[length:]

    def unread(self):
        """The values of this block that nothing uses yet."""
        read = self.block.reads()
        made = [value for each in self.block.statements for value in each.results]
        return [value for value in made if value.name not in read and value in self.visible]

    # Sizes

    def length(self):
        if self.large and self.chance(0.6):
            return self.choice(HUGE_SIZES if self.chance(0.25) else LARGE_SIZES)
        return self.choice((1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 16, 17))

    def new_dynamic_size(self):
        each = [self.length() for _ in range(CALLS)]
        each[-2] = self.choice((1, each[-2]))
        each[-1] = self.choice((0, each[-1]))
        return Size(tuple(each))

    def size(self):
        if self.dynamic_sizes and self.chance(0.55):
            return self.choice(self.dynamic_sizes)
        return fixed(0 if self.chance(0.005) else self.length())

    def small_size(self):
        if self.dynamic_sizes and self.chance(0.4):
            return Size(tuple(self.randint(call < CALLS - 1, 4) for call in range(CALLS)))
        return fixed(self.randint(1, 4))

    def shape(self, rank):
        shape = [self.size() for _ in range(rank)]
        while count_elements(shape) > self.most_elements // 2:
            shape[self.randrange(rank)] = self.small_size()
        return tuple(shape)

    def axis(self, x):
        return self.randrange(x.rank)

    def spell_axis(self, axis, rank):
        return axis - rank if self.chance(0.3) else axis

    def spell(self, size):
        """An expression for `size`."""
        if size.static is not None:
            return str(size.static)
        holders = [x for x in self.reachable() if size in x.shape and not x.is_list]
        self.require(holders or not size.token)
        x = self.choice(holders) if holders else self.input("int32", (size,))
        return f"tf.shape({x})[{x.shape.index(size)}]"

    def spell_shape(self, shape):
        return f"[{join(map(self.spell, shape))}]" if shape else "SCALAR"

    # Statements

    def declare(self, dtype, shape, flaws=Flaw.NONE, is_list=False):
        self.require(dtype in self.dtypes and len(shape) <= 5)
        self.require(count_elements(shape) <= self.most_elements)
        flaws = flaws if dtype in FLOATS + COMPLEX else Flaw.NONE
        self.require(dtype not in COMPLEX or Flaw.NONFINITE not in flaws)
        value = Value(f"v{next(self.numbers)}", dtype, tuple(shape), flaws, is_list)
        self.values[value.name] = value
        return value

    def add(self, statement):
        self.block.statements.append(statement)
        self.visible += statement.results
        return statement.results

    def emit_many(self, text, types, flaws=Flaw.NONE, is_list=False):
        """Adds a statement with a result for each dtype and shape. They inherit flaws."""
        for name in NAME.findall(text):
            if f"tf.shape({name})" not in text or text.count(name) > 1:
                flaws |= self.values[name].flaws
        return self.add(Statement([self.declare(*each, flaws, is_list) for each in types], text))

    def emit(self, text, dtype, shape, rounding=None, flaws=Flaw.NONE, is_list=False):
        """`rounding` is the function of the prelude that says how the result may be off."""
        if rounding and dtype in FLOATS + COMPLEX:
            is_rounded = any(Flaw.ROUNDED in self.values[x].flaws for x in NAME.findall(text))
            if rounding in ("arithmetic", "summed") and is_rounded:
                rounding = {"arithmetic": "rounded", "summed": "drifting"}[rounding]
            elif rounding == "summed" and dtype in ("float16", "bfloat16"):
                rounding = "drifting"
            if rounding not in ("arithmetic", "summed"):
                flaws |= Flaw.ROUNDED
            operand = NAME.search(text)[0]
            if rounding in ("drifting", "cancelling"):
                text = f"{rounding}({text}, {operand})"
            else:
                text = f"{rounding.replace('summed', 'arithmetic')}({text})"
        return self.emit_many(text, [(dtype, shape)], flaws, is_list)[0]

    # Operands

    def dtype(self, dtypes):
        usable = [dtype for dtype in dtypes if dtype in self.dtypes]
        self.require(usable)
        return self.choice([dtype for dtype in self.palette if dtype in usable] or usable)

    def input(self, dtype, shape, allow=Flaw.NONE, fill=None):
        flaws = (
            allow
            & self.fed_flaws
            & self.choices((Flaw.NONE, Flaw.ROUNDED, Flaw.NONFINITE), (12, 1, 1))[0]
        )
        value = self.declare(dtype, shape, Flaw.NONE if dtype in COMPLEX else flaws)
        if dtype in INTEGERS and self.chance(0.25):
            fill = fill or "long"
        hidden = [axis for axis in range(len(shape)) if self.dynamic_sizes and self.chance(0.1)]
        self.inputs.append(Input.of(value, fill, hidden))
        return value

    def reachable(self):
        return [each.value for each in self.inputs] + self.visible

    def recent(self, values):
        return values[max(0, len(values) - 1 - int(self.expovariate(0.6)))]

    def find(self, accepts, allow=Flaw.ALL, is_list=False):
        found = [x for x in self.reachable() if x.flaws in allow and x.is_list == is_list]
        found = [x for x in found if accepts(x)]
        return self.recent(found) if found else None

    def pick(self, dtypes, ranks=range(5), allow=Flaw.ALL):
        """A tensor, most often a recent one, converted if need be."""
        if self.chance(0.9):
            x = self.find(lambda x: x.dtype in dtypes and x.rank in ranks, allow)
            if x and self.chance(0.85):
                return x
            if x := self.find(lambda x: x.rank > 0, Flaw.NONE):
                x = self.with_rank(x, x.rank if x.rank in ranks else self.choice(ranks))
                return self.cast(x, x.dtype if x.dtype in dtypes else self.dtype(dtypes))
        rank = self.choices(ranks, [(1, 4, 6, 4, 2, 1)[rank] for rank in ranks])[0]
        return self.input(self.dtype(dtypes), self.shape(rank), allow)

    def like(self, dtype, shape, allow=Flaw.ALL, fill=None):
        """A tensor of just this type."""
        shape = tuple(shape)
        x = self.find(lambda x: (x.dtype, x.shape) == (dtype, shape), allow)
        if x and self.chance(0.5):
            return x
        if (x := self.find(lambda x: x.shape == shape, Flaw.NONE)) and self.chance(0.3):
            return self.cast(x, dtype)
        if all(size.static is not None for size in shape) and self.chance(0.35):
            lengths = tuple(size.static for size in shape)
            return self.emit(f"constant({dtype!r}, {lengths}, {self.randrange(99)})", dtype, shape)
        if not any(size.token for size in shape):
            return self.input(dtype, shape, allow, fill)
        return self.fit(self.input(dtype, (fixed(self.length()),), allow, fill), dtype, shape)

    def partner(self, x, dtype=None, allow=Flaw.ALL):
        """A tensor that broadcasts with `x`, perhaps in some calls only, and the result's shape."""
        own, shape = [], []
        for size in x.shape:
            mode = self.choices(("same", "one", "either", "clash"), (60, 15, 15, 0.4))[0]
            if size == ONE and mode != "same":
                size = self.small_size()
            if mode == "one":
                own.append(ONE if ONE not in x.shape else size)
            elif mode == "same" or size.token:
                own.append(size)
            elif mode == "either":
                own.append(Size(tuple(self.choice((1, length)) for length in size.each)))
            else:
                own.append(Size((*size.each[:-1], size.each[-1] + 2)))
            shape.append(own[-1] if x.shape[len(shape)] == ONE else size)
        if self.chance(0.25):
            cut = self.randint(0, x.rank)
            own, shape = own[cut:], [*x.shape[:cut], *shape[cut:]]
        elif self.chance(0.08):
            extra = self.small_size()
            own, shape = [extra, *own], [extra, *shape]
        return self.like(dtype or x.dtype, own, allow), tuple(shape)

    def indices(self, shape, limit, dtypes=INDICES):
        """An expression for indices below the Size `limit`, but now and then for any."""
        dtype = self.dtype(dtypes)
        if self.chance(0.02):
            return str(self.like(dtype, shape, fill="short"))
        if self.chance(0.8) and not any(size.token for size in (limit, *shape)):
            return str(self.input(dtype, shape, fill=limit.each))
        return f"within({self.like(dtype, shape, fill='long')}, {self.spell(limit)})"

    def scalar(self, limit):
        """An expression for an int32 below the expression `limit`, which may follow from data."""
        if self.chance(0.2) and (x := self.find(lambda x: x.rank > 0, Flaw.NONE)):
            x = self.emit(f"tf.reduce_sum({self.cast(x, 'int32')})", "int32", ())
        elif not (self.chance(0.7) and (x := self.find(is_counter))):
            x = self.input("int32", ())
        return f"within({x}, {limit})"

    # Conversions

    def cast(self, x, dtype):
        """Gives no new flaws, and nothing that TensorFlow leaves unspecified."""
        if x.dtype == dtype:
            return x
        text, is_float = str(x), dtype in FLOATS + COMPLEX
        if x.dtype in COMPLEX:
            text = f"tf.math.{self.choice(('real', 'imag'))}({x})"
        if x.dtype in INTEGERS and is_float:
            text = f"{x} % 7"
        elif x.dtype not in INTEGERS + BOOL:
            self.require(not x.flaws or is_float)
            if dtype == "bool":
                text = f"{text} > 0"
            elif dtype not in ("float32", "float64", *COMPLEX):
                text = f"tf.clip_by_value({text}, {0 if dtype[0] == 'u' else -100}, 100)"
        rounding = "arithmetic" if x.flaws else None
        return self.emit(f"tf.cast({text}, {dtype!r})", dtype, x.shape, rounding)

    def with_rank(self, x, rank):
        if rank == x.rank:
            return x
        self.require(rank > 0)
        shape = list(x.shape)
        while len(shape) < rank:
            shape.insert(self.randint(0, len(shape)), ONE)
        sizes = [self.spell(size) for size in shape]
        while len(shape) > rank:
            at = self.randrange(len(shape) - 1)
            shape[at : at + 2] = [product(shape[at : at + 2])]
            sizes[at : at + 2] = [" * ".join(sizes[at : at + 2])]
        return self.emit(f"tf.reshape({x}, [{join(sizes)}])", x.dtype, shape)

    def fit(self, x, dtype, shape):
        """Makes a tensor of any type from the elements of `x`."""
        x = self.cast(x, dtype)
        if x.shape == tuple(shape):
            return x
        return self.emit(f"cycle({x}, {self.spell_shape(shape)})", dtype, shape)

    def retyped(self, x, **changes):
        x = replace(x, **changes)
        return self.declare(x.dtype, x.shape, x.flaws, x.is_list)


def is_counter(x):
    return x.dtype == "int32" and x.rank == 0
