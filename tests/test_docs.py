"""The manual's examples run, its links lead somewhere, and its generated part is current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs import reference

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# A block that starts with "# name.ext" is a file that the page's commands use.
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNABLE = [page for page in PAGES if re.search(r"^```(sh|python|pycon)$", page.read_text("utf-8"), re.MULTILINE)]


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        env = os.environ | {"PATH": path, "PYTHONUTF8": "1"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"

    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    for kind, code in blocks:
        if kind == "sh":
            run("sh", "-ec", code)
        elif kind == "python":
            run(sys.executable, "-c", code)
        elif named := re.match(r"# ([\w-]+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
    if any(kind == "pycon" for kind, _ in blocks):
        run(sys.executable, "-m", "doctest", page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("lang", reference.PAGES)
def test_the_reference_is_current(lang):
    assert reference.PAGES[lang].read_text(encoding="utf-8") == reference.page(lang), "run: python docs/reference.py"
