"""How long the course's controls take to answer: `python benchmarks/controls.py`.

Each control goes to its ends and back, each step of a derivation is answered, and each claim is
judged. A move's time is the CPU time, on one thread, from its message to the HTML of the reply.
The browser's own time is not in it. Work that waits for a button is timed apart.
"""

import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from lessons import message, panels, settings

from lassodual import course
from lassodual.course.derivation import Exercise
from lassodual.course.explorer import Explorer
from lassodual.course.panel import Panel
from lassodual.course.questions import Quiz

ROUNDS = 3


def cpu_ms() -> float:
    """This process's CPU time, with that of the children that an audit has started and ended."""
    times = os.times()
    return 1000 * (time.process_time() + times.children_user + times.children_system)


def moves(panel: Panel) -> Iterator[tuple[str, str]]:
    if isinstance(panel, Explorer):
        for name, control in panel.controls.items():
            if isinstance(control, course.Button):
                yield f"{name}:pressed", ""
                continue
            back = [] if control.value is None else [control.value]
            yield from (message(name, control, value) for value in settings(control) + back)
    elif isinstance(panel, Exercise):
        yield from ((f"answer:{k}", each.answer.plain) for k, each in enumerate(panel.questions))
    elif isinstance(panel, Quiz):
        for place in range(len(panel.claims)):
            yield from (("next", str(place)), ("answer", "True"))
    else:
        yield "answer", "1/2"


def times(number: int) -> Iterator[tuple[str, float]]:
    """Each move of a freshly opened lesson, with its time."""
    for panel in panels(number):
        panel.widget.close()
        for name, text in list(moves(panel)):
            panel.prepare()
            start = cpu_ms()
            panel.receive(name, text)
            panel.live()
            yield name, cpu_ms() - start


def main() -> None:
    print("| Lesson | Median, ms | Slowest, ms | Button, ms |")
    print("|---|--:|--:|--:|")
    for lesson in course.lessons():
        rounds = zip(*(list(times(lesson.number)) for _ in range(ROUNDS)), strict=True)
        taken = [(each[0][0], statistics.median(ms for _, ms in each)) for each in rounds]
        quick = [ms for name, ms in taken if not name.endswith("pressed")]
        buttons = ", ".join(f"{ms:.0f}" for name, ms in taken if name.endswith("pressed"))
        figures = f"{statistics.median(quick):.0f} | {max(quick):.0f} | {buttons}"
        print(f"| {lesson.number} | {figures} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
