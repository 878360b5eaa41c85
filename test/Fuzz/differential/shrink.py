"""Makes a failing program smaller, for as long as it fails in the same way."""

import copy
import re

from .program import NAME, Input
from .rules.lists import as_tensor


def shrink(program, finding, run, tries=150):
    """Returns the smallest program found in so many calls of `run`, and its finding."""
    program = copy.deepcopy(program)
    program.options["targets"] = [finding.target]
    if finding.call is not None:
        program.calls = [program.calls[finding.call]]
    seen = {program.render()}
    # Sizes come last, because the other steps rely on what the generator knew of them.
    for steps in ((fewer_calls, one_result, flatten, cut, bypass, plain_options), (smaller_sizes,)):
        progress = True
        while progress:
            progress = False
            for step in steps:
                while found := first_failure(step(program), finding, run, seen, tries):
                    (program, finding), progress = found, True
    return program, finding


def first_failure(candidates, finding, run, seen, tries):
    for candidate in candidates:
        candidate.prune()
        source = candidate.render()
        if source in seen or len(seen) > tries:
            continue
        seen.add(source)
        found = run(source).finding
        if found and signature(found) == signature(finding):
            return candidate, found
    return None


def signature(finding):
    """An error must keep its words, or a real fault could shrink into a program that is wrong."""
    is_error = finding.kind in ("refusal", "needless error")
    words = re.sub(r"'[^']*'|\[[^]]*\]|[^a-z]", "", finding.detail.splitlines()[0])
    return finding.kind, words[-20:] if is_error else ""


def copies(program):
    """For each statement, last first: a copy of the program, and the block and statement in it."""
    for number in reversed(range(len(list(program.main.walk())))):
        candidate = copy.deepcopy(program)
        yield candidate, *list(candidate.main.walk())[number]


def variants(program, **choices):
    for name, values in choices.items():
        for value in values:
            candidate = copy.deepcopy(program)
            setattr(candidate.main if name == "results" else candidate, name, value)
            yield candidate


def fewer_calls(program):
    return variants(program, calls=[[call] for call in program.calls])


def one_result(program):
    results = program.main.results
    statements = [each for each in program.main.statements if not holds_array(each)]
    earlier = [[as_tensor(x)] for each in statements for x in each.results]
    fewer = [results[:k] + results[k + 1 :] for k in range(len(results)) if len(results) > 1]
    return variants(program, results=earlier + fewer)


def holds_array(statement):
    return any(text.startswith("array(") for text in statement.initial)


def plain_options(program):
    options = program.options
    names = [name for name in options if name != "targets"]
    return variants(program, options=[{k: options[k] for k in options if k != n} for n in names])


def flatten(program):
    """Puts one trip in place of a loop, or one side in place of a branch."""
    for side in range(3):
        for candidate, block, statement in copies(program):
            if side >= len(statement.blocks) or len(statement.initial) != len(
                statement.blocks[side].parameters
            ):
                continue
            inner = statement.blocks[side]
            if inner.name.startswith("test"):
                continue
            for parameter, first in zip(inner.parameters, statement.initial, strict=True):
                inner.rename(parameter.name, "tf.constant(0)" if first == "0" else first)
            at = block.statements.index(statement)
            block.statements[at : at + 1] = inner.statements
            for result, text in zip(statement.results, inner.results, strict=True):
                block.rename(result.name, text if NAME.fullmatch(text) else f"({text})")
            yield candidate


def cut(program):
    """Feeds a statement's results."""
    for candidate, block, statement in copies(program):
        if not holds_array(statement) and not any(x.is_list for x in statement.results):
            block.statements.remove(statement)
            candidate.inputs += map(Input.of, statement.results)
            yield candidate


def bypass(program):
    """Uses a statement's operand in place of its result."""
    values = [each.value for each in program.inputs]
    for _, statement in program.main.walk():
        values += statement.results + [x for block in statement.blocks for x in block.parameters]
    for candidate, block, statement in copies(program):
        y, operands = statement.results[0], NAME.findall(statement.text)
        for x in values:
            is_alike = (x.dtype, x.rank, x.is_list) == (y.dtype, y.rank, y.is_list)
            if is_alike and x.name in operands and x.flaws in y.flaws and not statement.blocks:
                block.rename(y.name, x.name)
                yield candidate
                break


def smaller_sizes(program):
    """Shortens all the inputs' axes of one length together."""
    call = program.calls[0]
    lengths = {n for each in program.inputs if each.declared for n in each.shapes[call]}
    for old in sorted(lengths, reverse=True):
        for new in sorted({n for n in (1, 2, old // 2) if 0 < n < old}):
            candidate = copy.deepcopy(program)
            for each in (each for each in candidate.inputs if each.declared):
                each.declared = tuple(new if n == old else n for n in each.declared)
                each.shapes[call] = tuple(new if n == old else n for n in each.shapes[call])
            yield candidate
