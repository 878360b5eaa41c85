"""A program as a tree of Python statements, and its text."""

import re
from dataclasses import dataclass, field

from .values import Flaw, Value

NAME = re.compile(r"\bv\d+\b")


@dataclass
class Input:
    value: Value
    #: The placeholder's shape, and the array's in each call.
    declared: tuple[int | None, ...]
    shapes: list[tuple[int, ...]]
    #: A kind of data that `prelude.draw` knows, or for indices, their limit in each call.
    fill: str | tuple[int, ...]

    @staticmethod
    def of(value, fill=None, hidden=()):
        """An input like `value`. The compiler is not told the sizes of the `hidden` axes."""
        declared = tuple(None if a in hidden else s.static for a, s in enumerate(value.shape))
        calls = zip(*(size.each for size in value.shape), strict=True)
        fills = {Flaw.NONE: "short", Flaw.ROUNDED: "long"}
        return Input(value, declared, list(calls), fill or fills.get(value.flaws, "special"))

    def render(self, calls):
        shapes = [self.shapes[call] if self.declared else () for call in calls]
        fill = self.fill if isinstance(self.fill, str) else [self.fill[call] for call in calls]
        return f"{self.value}=Feed({self.value.dtype!r}, {self.declared}, {fill!r}, {shapes})"


@dataclass
class Block:
    """A function. A loop's test and body take the loop's variables."""

    name: str
    parameters: list[Value] = field(default_factory=list)
    statements: list["Statement"] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def walk(self):
        """Yields every statement with the block that holds it."""
        for statement in self.statements:
            yield self, statement
            for block in statement.blocks:
                yield from block.walk()

    def reads(self):
        names = set(NAME.findall(" ".join(self.results)))
        return names.union(*(statement.reads() for statement in self.statements))

    def rename(self, name, text):
        def rewrite(source):
            return re.sub(rf"\b{name}\b", text, source)

        self.results = [rewrite(each) for each in self.results]
        for statement in self.statements:
            statement.text = rewrite(statement.text)
            statement.initial = [rewrite(each) for each in statement.initial]
            for block in statement.blocks:
                block.rename(name, text)

    def render(self):
        lines = [line for statement in self.statements for line in statement.render()]
        lines.append(f"return [{', '.join(self.results)}]")
        return [f"def {self.name}({join(self.parameters)}):", *(f"    {line}" for line in lines)]


@dataclass
class Statement:
    results: list[Value]
    #: An expression. That of a loop has {} for the `initial` values of its variables.
    text: str
    blocks: list[Block] = field(default_factory=list)
    initial: list[str] = field(default_factory=list)

    def reads(self):
        names = set(NAME.findall(" ".join([self.text, *self.initial])))
        return names.union(*(block.reads() for block in self.blocks))

    def render(self):
        targets = f"[{join(self.results)}]" if self.blocks else join(self.results)
        line = f"{targets} = {self.text.replace('{}', join(self.initial))}"
        return [*(line for block in self.blocks for line in block.render()), line]


@dataclass
class Program:
    inputs: list[Input]
    main: Block
    calls: list[int]
    #: Keywords for `prelude.Case`.
    options: dict

    def render(self):
        self.main.parameters = [each.value for each in self.inputs]
        feeds = [f"    {each.render(self.calls)}," for each in self.inputs]
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        case = f"case = Case(program, feeds, seeds={self.calls}{options})"
        return "\n".join([*self.main.render(), "", "feeds = dict(", *feeds, ")", case, ""])

    def prune(self):
        """Removes what no result needs."""
        prune(self.main)
        read = self.main.reads()
        self.inputs = [each for each in self.inputs if each.value.name in read]


def join(items):
    return ", ".join(map(str, items))


def prune(block):
    needed = set(NAME.findall(" ".join(block.results)))
    kept = []
    for statement in reversed(block.statements):
        wanted = {k for k, value in enumerate(statement.results) if value.name in needed}
        if not wanted:
            continue
        if statement.blocks:
            keep_results(statement, wanted)
        needed |= statement.reads()
        kept.append(statement)
    block.statements = kept[::-1]


def keep_results(statement, wanted):
    def select(items):
        return [item for k, item in enumerate(items) if k in wanted]

    givers = statement.blocks
    if statement.initial:
        test, body = statement.blocks
        givers = [body]
        while more := needed_variables(test, body, wanted) - wanted:
            wanted = wanted | more
        test.parameters = body.parameters = select(body.parameters)
        statement.initial = select(statement.initial)
    statement.results = select(statement.results)
    for block in givers:
        block.results = select(block.results)
        prune(block)


def needed_variables(test, body, wanted):
    """The loop's variables that its test reads, or the next values of those `wanted`."""
    needed = test.reads().union(*(NAME.findall(body.results[k]) for k in wanted))
    for statement in reversed(body.statements):
        if any(value.name in needed for value in statement.results):
            needed |= statement.reads()
    return {k for k, value in enumerate(body.parameters) if value.name in needed}
