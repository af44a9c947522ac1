"""Run a notebook as a reader would: move a control, and rerun the cells that depend on it."""

import ast
import contextlib
import importlib.util

import marimo as mo
import numpy as np
from marimo._plugins.ui._core.ui_element import UIElement

from lassodual import course, plot


class Reader:
    def __init__(self, number):
        file = course.source() / course.find(str(number)).file
        spec = importlib.util.spec_from_file_location(file.stem, file)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.app = module.app
        self.cells = [cell._cell for cell in self.app._cell_manager.cells()]
        self.names, self.outputs = {}, {}
        with contextlib.chdir(file.parent):
            self._run(self.cells)

    def _run(self, cells):
        """Cells run from the top down, as they must in Jupyter too."""
        for cell in cells:
            *statements, last = ast.parse(cell.code).body
            shows = isinstance(last, ast.Expr)
            body = ast.Module(statements if shows else [*statements, last], [])
            exec(compile(body, "<cell>", "exec"), self.names)
            if shows:
                code = compile(ast.Expression(last.value), "<cell>", "eval")
                self.outputs[cell.cell_id] = eval(code, self.names)

    @property
    def controls(self):
        return {name: value for name, value in self.names.items() if isinstance(value, UIElement)}

    def move(self, **values):
        """Set controls, or replace other definitions. Returns the outputs that changed."""
        for name, value in values.items():
            if name in self.controls:
                self.names[name]._value = value
            else:
                self.names[name] = value
        changed, stale = set(values), []
        for cell in self.cells:
            if cell.refs & changed and not cell.defs & values.keys():
                stale.append(cell)
                changed |= cell.defs
        self._run(stale)
        return [self.outputs[cell.cell_id] for cell in stale if cell.cell_id in self.outputs]

    def _of_type(self, example):
        return [output for output in self.outputs.values() if type(output) is type(example)]

    @property
    def tables(self):
        return [table.values for table in self._of_type(plot.table({}))]

    @property
    def marks(self):
        return [mark.correct for mark in self._of_type(plot.mark(None, None, "", ""))]


def settings(control):
    """The values that a control is tried at: its ends, its choices, or singular matrices."""
    if isinstance(control, mo.ui.form):
        return settings(control.element)
    if isinstance(control, mo.ui.slider):
        return [control.start, control.stop]
    if isinstance(control, mo.ui.switch):
        return [not control.value]
    if isinstance(control, mo.ui.dropdown | mo.ui.radio):
        return list(control.options.values())
    if isinstance(control, mo.ui.matrix):
        return [np.full(np.shape(control.value), entry).tolist() for entry in (0.0, 2.0)]
    return [1.0]


def render(outputs):
    """The HTML that marimo sends to the browser."""
    return "".join(mo.as_html(output).text for output in outputs)
