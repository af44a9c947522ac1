"""How long the course's controls take to answer: `python benchmarks/controls.py`.

Each control goes to its ends and back. A move's time is the CPU time, on one thread, to rerun the
cells that depend on it and turn their outputs into HTML. The browser's own time is not in it.
A form does nothing until its button is pressed, and the time after that is given apart.
"""

import os
import statistics
import sys
import time
from pathlib import Path

import marimo as mo
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from reader import Reader, render, settings

from lassodual import course

ROUNDS = 3
BUDGET_MS = 200


def cpu_ms() -> float:
    """This process's CPU time, with that of the children that an audit has started and ended."""
    times = os.times()
    return 1000 * (time.process_time() + times.children_user + times.children_system)


def slowest_move(reader: Reader, name: str) -> float:
    """The time of a move to the control's slowest setting, as the median of the rounds."""
    values = [*settings(reader.controls[name]), reader.controls[name].value]
    times: list[list[float]] = [[] for _ in values]
    for _ in range(ROUNDS):
        for taken, value in zip(times, values, strict=True):
            start = cpu_ms()
            render(reader.move(**{name: value}))
            taken.append(cpu_ms() - start)
    return max(map(statistics.median, times))


def main() -> None:
    print(f"| Lesson | Controls | Median, ms | Slowest, ms | Over {BUDGET_MS} ms | Button, ms |")
    print("|---|--:|--:|--:|---|--:|")
    for lesson in course.lessons():
        reader = Reader(lesson.number)
        times = {name: slowest_move(reader, name) for name in reader.controls}
        forms = [name for name in times if isinstance(reader.controls[name], mo.ui.form)]
        buttons = ", ".join(f"{times.pop(name):.0f}" for name in forms)
        slow = ", ".join(f"`{name}`" for name in times if times[name] > BUDGET_MS) or "none"
        median, slowest = statistics.median(times.values()), max(times.values())
        figures = f"{len(times)} | {median:.0f} | {slowest:.0f}"
        print(f"| {lesson.number}. {lesson.title} | {figures} | {slow} | {buttons} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
