"""Times engines in turns, each in a process of its own. It needs only NumPy."""

import contextlib
import math
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Call = Callable[..., Sequence[Array]]
#: The inputs of a call, and the results that it should give.
Case = tuple[Sequence[Array], Sequence[Array]]


@dataclass(frozen=True)
class Schedule:
    rounds: int
    #: A turn lasts this long, and has at least `calls` calls.
    seconds: float
    calls: int = 3
    #: An engine that has had this many seconds gets no more turns.
    limit: float = math.inf
    #: The seconds to wait for an engine to load, or to end a turn.
    patience: float = 300


@dataclass(frozen=True)
class Failure:
    """Why an engine has no time: in a word, and in a line."""

    word: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.word}: {self.detail}" if self.detail else self.word


def agrees(got: Array, want: Array) -> bool:
    if got.shape != want.shape:
        return False
    if want.dtype.kind != "f":
        return np.array_equal(got, want)
    return bool(np.linalg.norm(got - want) <= 1e-3 * np.linalg.norm(want))


def serve(load: Callable[[], Call], cases: Sequence[Case], pipe: Connection) -> None:
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    try:
        call = load()
        right = all(
            agrees(got, want)
            for inputs, expected in cases
            for got, want in zip(call(*inputs), expected, strict=True)
        )
    except ImportError as error:
        return pipe.send(Failure("absent", str(error)))
    except Exception as error:
        return pipe.send(Failure("refused", " ".join(str(error).split())[:200]))
    pipe.send(None if right else Failure("wrong"))
    while schedule := pipe.recv():
        times: list[float] = []
        end = time.perf_counter() + schedule.seconds
        while len(times) < schedule.calls or time.perf_counter() < end:
            start = time.perf_counter()
            for inputs, _ in cases:
                call(*inputs)
            times.append(time.perf_counter() - start)
        pipe.send(times)


def receive(pipe: Connection, patience: float) -> Any:
    try:
        return pipe.recv() if pipe.poll(patience) else Failure("timeout")
    except (EOFError, ConnectionError):
        return Failure("crashed")


def take_turns(
    engines: Mapping[str, Callable[[], Call]], cases: Sequence[Case], schedule: Schedule
) -> dict[str, float | Failure]:
    """The milliseconds that each engine takes for all the cases: the median of its turns' medians.

    Each engine is a function that loads it, which must be fit for pickling.
    """
    spawn = multiprocessing.get_context("spawn")
    pipes: dict[str, Connection] = {}
    workers: dict[str, BaseProcess] = {}
    failures: dict[str, Failure] = {}
    turns: dict[str, list[list[float]]] = {engine: [] for engine in engines}

    def hear(engine: str) -> None:
        answer = receive(pipes[engine], schedule.patience)
        if isinstance(answer, Failure):
            failures[engine] = answer
            workers[engine].kill()
        elif answer:
            turns[engine].append(answer)

    with contextlib.ExitStack() as cleanup:
        for engine, load in engines.items():
            pipes[engine], far_end = spawn.Pipe()
            workers[engine] = spawn.Process(target=serve, args=(load, cases, far_end))
            workers[engine].start()
            cleanup.callback(workers[engine].kill)
            far_end.close()
            hear(engine)
        for _ in range(schedule.rounds):
            for engine in engines:
                if engine not in failures and sum(map(sum, turns[engine])) < schedule.limit:
                    time.sleep(0.1)  # lets the last engine's threads stop spinning
                    pipes[engine].send(schedule)
                    hear(engine)
    return {
        engine: failures.get(engine) or 1e3 * statistics.median(map(statistics.median, times))
        for engine, times in turns.items()
    }
