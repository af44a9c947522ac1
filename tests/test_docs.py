"""Every example in the README and the manual runs, and every link leads somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from lassodual import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_command(line, monkeypatch):
    """A line may end in `> FILE`, and in `# exit status N` where that is not 0."""
    expected = re.search(r"# exit status (\d)", line)
    words = shlex.split(line, comments=True)
    with monkeypatch.context() as patch, open(words[-1] if ">" in words else "output", "w") as out:
        patch.setattr(sys, "argv", words[:-2] if ">" in words else words)
        patch.setattr(sys, "stdout", out)
        with pytest.raises(SystemExit) as stop:
            cli.main()
    assert stop.value.code == (int(expected[1]) if expected else 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    for folder in ("problems", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if kind == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif kind == "console":
            for line in re.findall(r"^\$ (lassodual .*)", block.replace("\\\n", ""), re.M):
                run_command(line, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    command = re.search(r"^python3 .*pytest.*$", readme, re.M)[0]
    assert command in (ROOT / ".ci" / "run").read_text("utf-8")
