"""Timing contenders in turn. Each has its own process, so its own allocator and peak memory."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

Action = Callable[[], object]
LEAST_CALLS = 3
ENOUGH_SECONDS = 1.0
TURN_SECONDS = 0.35
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_action: Action


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int
    """Of the whole process, or of CUDA's allocator where that is in use."""


@dataclass
class Timer:
    """A contender that times itself."""

    call: Callable[[], Timing]


Contender = Callable[[], Action] | Sequence[object] | Timer
"""Usually a function that builds the action to time, or a command line."""


def _process() -> ProcessPoolExecutor:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["experiments.benchmarks.work"])
    return ProcessPoolExecutor(1, context)


def elsewhere(function: Callable[..., Any], *arguments: object) -> Any:
    """A command inherits this process's peak memory, so nothing large is done here."""
    with _process() as process:
        return process.submit(function, *arguments).result()


def _build(builder: Callable[[], Action]) -> None:
    global _action
    _action = builder()


def _call() -> Timing:
    import torch

    began = time.perf_counter()
    _action()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
        return Timing(time.perf_counter() - began, torch.cuda.max_memory_allocated())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
    return Timing(time.perf_counter() - began, peak)


def run(command: Sequence[object]) -> Timing:
    began = time.perf_counter()
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{said}")
    return Timing(time.perf_counter() - began, usage.ru_maxrss * _RSS_UNIT)


@contextmanager
def _ready(contender: Contender) -> Iterator[Callable[[], Timing]]:
    if not callable(contender):
        yield contender.call if isinstance(contender, Timer) else partial(run, contender)
        return
    with _process() as process:
        process.submit(_build, contender).result()
        yield lambda: process.submit(_call).result()


def race(contenders: Mapping[str, Contender]) -> dict[str, Timing]:
    """Medians, after one warm-up call each. Taking turns spreads a slow spell over all of them."""
    with ExitStack() as stack:
        calls = {name: stack.enter_context(_ready(each)) for name, each in contenders.items()}
        for call in calls.values():
            call()
        found: dict[str, list[Timing]] = {name: [] for name in calls}

        spent = dict.fromkeys(calls, 0.0)
        while due := [n for n in calls if len(found[n]) < LEAST_CALLS or spent[n] < ENOUGH_SECONDS]:
            for name in due:
                began = time.perf_counter()
                while time.perf_counter() < began + TURN_SECONDS:
                    found[name].append(calls[name]())
                spent[name] += time.perf_counter() - began
    return {
        name: Timing(statistics.median(t.seconds for t in each), max(t.peak_bytes for t in each))
        for name, each in found.items()
    }
