"""Tuples, lists, dicts and dataclasses, nested around the values that matter."""

import copy
import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any


def is_nest(value: object) -> bool:
    """None counts, as a nest with no leaves."""
    return value is None or isinstance(value, (tuple, list, dict)) or _is_record(value)


def _is_record(value: object) -> bool:
    return (
        dataclasses.is_dataclass(value)
        and not isinstance(value, type)
        and type(value).__module__.partition(".")[0] != "graft"
    )


def _keys(nest: Any) -> list[Any]:
    if nest is None:
        return []
    if isinstance(nest, (tuple, list)):
        return list(range(len(nest)))
    if isinstance(nest, dict):
        return list(nest)
    return [field.name for field in dataclasses.fields(nest)]


def _child(nest: Any, key: Any) -> Any:
    return nest[key] if isinstance(nest, (tuple, list, dict)) else getattr(nest, key)


def _rebuild(model: Any, children: list[Any]) -> Any:
    if model is None:
        return None
    if isinstance(model, (tuple, list)):
        return type(model)(*children) if hasattr(model, "_fields") else type(model)(children)
    rebuilt = copy.copy(model)
    for key, child in zip(_keys(model), children, strict=True):
        if isinstance(model, dict):
            rebuilt[key] = child
        else:
            object.__setattr__(rebuilt, key, child)
    return rebuilt


def walk(
    nest: Any, is_branch: Callable[[Any], bool] = is_nest, path: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Gives each leaf, after the keys that lead to it."""
    if not is_branch(nest):
        yield path, nest
        return
    for key in _keys(nest):
        yield from walk(_child(nest, key), is_branch, (*path, key))


def flatten(nest: Any, is_branch: Callable[[Any], bool] = is_nest) -> list[Any]:
    return [leaf for _, leaf in walk(nest, is_branch)]


def pack(model: Any, leaves: Iterable[Any], is_branch: Callable[[Any], bool] = is_nest) -> Any:
    """Returns a nest like `model` that holds `leaves`."""
    remaining = iter(leaves)

    def build(nest: Any) -> Any:
        if not is_branch(nest):
            return next(remaining)
        return _rebuild(nest, [build(_child(nest, key)) for key in _keys(nest)])

    return build(model)


def map_leaves(function: Callable[[Any], Any], nest: Any) -> Any:
    return pack(nest, map(function, flatten(nest)))


def outline(nest: Any, is_branch: Callable[[Any], bool] = is_nest) -> Hashable:
    """Is equal for nests that differ only in their leaves."""
    if not is_branch(nest):
        return None
    return type(nest), *((key, outline(_child(nest, key), is_branch)) for key in _keys(nest))


def flatten_like(model: Any, nest: Any, what: str, *, whole: bool = False) -> list[Any]:
    """Returns what `nest` has where `model` has its leaves, in the order of those.

    Tuples stand for lists, and the order of a dict's keys does not matter. With `whole`, what is
    found may be a nest itself.
    """
    if not is_nest(model) and (whole or not is_nest(nest)):
        return [nest]
    if _describe(model) != _describe(nest):
        raise TypeError(f"{what} must be {_describe(model)}, but is {_describe(nest)}")
    return [
        leaf
        for key in _keys(model)
        for leaf in flatten_like(
            _child(model, key), _child(nest, key), f"{what}[{key!r}]", whole=whole
        )
    ]


def _describe(nest: Any) -> str:
    if nest is None:
        return "None"
    if isinstance(nest, (tuple, list)):
        return f"a sequence of {len(nest)}"
    if isinstance(nest, dict):
        return f"a dict with the keys {', '.join(sorted(map(repr, nest)))}"
    return f"a {type(nest).__name__}" if is_nest(nest) else "a tensor"


def spell(path: Iterable[Any]) -> str:
    """Returns the subscripts that lead to a leaf."""
    return "".join(f"[{key!r}]" for key in path)
