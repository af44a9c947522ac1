"""Open a lesson without a browser, and do to its panels what a reader would."""

import runpy

import numpy as np

from lassodual import course
from lassodual.course.panel import Panel
from lassodual.plot.notes import Mark, Table


def panels(number):
    """The lesson's pictures and exercises, from the top down."""
    file = course.source() / course.find(str(number)).file
    outputs, _ = runpy.run_path(str(file))["app"].run()
    return [output for output in outputs if isinstance(output, Panel)]


def message(name, control, value):
    """What the page sends when the control is set to `value`."""
    if isinstance(control, course.Entries):
        return f"{name}:dragged", ",".join(map(str, np.ravel(value)))
    return f"{name}:typed", str(int(value) if isinstance(value, bool) else value)


def move(explorer, **values):
    for name, value in values.items():
        explorer.receive(*message(name, explorer.controls[name], value))
        assert not explorer.refusal


def settings(control):
    """The values that a control is tried at: its ends, its choices, or singular matrices."""
    if isinstance(control, course.Slider):
        return control.steps[[0, -1]].tolist()
    if isinstance(control, course.Choice):
        return list(control.options)
    if isinstance(control, course.Entries):
        return [np.full(control.value.shape, entry) for entry in (0.0, 2.0)]
    return [not control.value]


def tables(explorer):
    return [output.values for output in explorer.outputs if isinstance(output, Table)]


def marks(explorer):
    return [output.correct for output in explorer.outputs if isinstance(output, Mark)]
