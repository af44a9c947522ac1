"""Every example in the README and the manual runs, and every link leads somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import lassodual as ld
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


def prose(page):
    return re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert set(ld.__all__) <= set(re.findall(r"`(?:ld\.)?(\w+)`", reference))


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    command = re.search(r"^python3 .*pytest.*$", readme, re.M)[0]
    assert command in (ROOT / ".ci" / "run").read_text("utf-8")
