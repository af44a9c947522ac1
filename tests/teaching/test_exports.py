import os
import re

import nbformat
import pytest

from lassodual import InputError, course
from lassodual.course.handout import handout

NOTEBOOK = """import marimo
app = marimo.App()
@app.cell
def _():
    import marimo as mo
    {}
"""


def notebook(folder, code):
    (file := folder / "mine.py").write_text(NOTEBOOK.format(code), encoding="utf-8")
    return file


@pytest.mark.parametrize("lesson", course.lessons(), ids=lambda lesson: lesson.file)
def test_a_handout_is_typeset_has_every_exercise_and_no_control(lesson):
    file = course.source() / lesson.file
    page, code = handout(file), file.read_text(encoding="utf-8")
    text = re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.DOTALL)
    assert not re.search(r"<(script|link|input|button|select|form|marimo-)", page)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert not re.search(r"[$\\]|\|\||&amp;", text)
    assert "<math" in page
    assert "What you have learnt" in text
    asked = len(re.findall(r"\.ask\(|\.exercise\(|solution=| _claim\(\n", code))
    assert text.count("Solution") >= asked > 0


def test_a_lecturers_own_marimo_controls_are_printed_as_text(tmp_path):
    code = 'mo.hstack([mo.ui.slider(steps=[1, 70], value=70, label="$k$"), mo.callout("Mind!")])'
    text = re.sub(r"<style>.*?</style>|<[^>]*>", "", handout(notebook(tmp_path, code)), flags=re.S)
    assert "k 70" in text
    assert "Mind!" in text


def test_the_export_for_jupyter_runs_in_order_and_takes_another_value(tmp_path, monkeypatch):
    (exported, _), _ = course.export(course.source() / "06_path.py", tmp_path)
    document = nbformat.read(exported, as_version=4)
    nbformat.validate(document)
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in document.cells:
        if cell.cell_type == "code":
            exec(cell.source.replace("value=200", "value=120"), names)
    assert len(names["path"].knots) == 12


def test_an_old_export_is_named_and_kept_until_it_is_replaced(tmp_path, run):
    command = f"learn 1 --dir {tmp_path / 'course'} --export {tmp_path}"
    exports = [tmp_path / f"01_dual_norms{suffix}" for suffix in (".ipynb", ".html")]
    course.copy(tmp_path / "course")
    for file in exports:
        file.write_text("mine")
    os.utime(exports[1], (0, 0))
    current, old = run(command)[1].splitlines()
    assert ("older" in current, "older than its lesson" in old) == (False, True)
    assert [file.read_text() for file in exports] == ["mine", "mine"]
    assert run(f"{command} --replace")[1].count("Wrote") == 2
    assert "Dual norms" in exports[1].read_text(encoding="utf-8")


@pytest.mark.parametrize("code", ["1 / 0", "def (:", "raise SystemExit"])
def test_a_broken_lesson_writes_nothing_and_replaces_nothing(tmp_path, code):
    file, folder = notebook(tmp_path, code), tmp_path / "out"
    folder.mkdir()
    (folder / "mine.html").write_text("mine")
    for replace in (False, True):
        with pytest.raises(InputError, match="did not export"):
            course.export(file, folder, replace)
        assert [(each.name, each.read_text()) for each in folder.iterdir()] == [
            ("mine.html", "mine")
        ]
