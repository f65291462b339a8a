"""The manual's examples run, its links resolve, and its reference is complete."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A window closes after a few frames, whether the loop is ours or the example's own.
CONFTEST = """
import itertools, pygame

frames, get = itertools.count(1), pygame.event.get
pygame.event.get = lambda: get() if next(frames) % 5 else [pygame.Event(pygame.QUIT)]
"""


def find_code_blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if any(language == "python" for language, _, _ in find_code_blocks(page))
    ],
    ids=lambda page: page.name,
)
def test_page_examples_run(page, tmp_path, monkeypatch):
    """Blocks marked `file=NAME` are written first. The other Python blocks make one test file."""
    files = {"conftest.py": CONFTEST, "test_page.py": "def test_it_ran():\n    pass\n"}
    for language, name, text in find_code_blocks(page):
        if name:
            files[name] = text
        elif language == "python":
            files["test_page.py"] += text
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path / "saves"))
    options = ["-q", "-W", "error", "-p", "no:hypothesispytest", "--tb=short", "--assert=plain"]
    command = [sys.executable, "-m", "pytest", *options]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize(
    ("page", "old", "new", "expected_line"),
    [
        ("README.md", "All quiet.", "A dragon!", "Lap 2. A dragon!"),
        ("README.ja.md", "異常なし。", "竜だ！", "2周目、竜だ！"),
    ],
)
def test_readme_save_resumes_after_edit(page, old, new, expected_line, tmp_path, monkeypatch):
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path / "saves"))
    code = next(text for language, _, text in find_code_blocks(ROOT / page) if language == "python")
    code = re.sub(r"(?m)^(Game.*)\.run\(\)$", r"play = Harness(\1)", code)
    code = "from t2sfsm.testing import Harness\n" + code

    def run_program(source, *steps):
        (tmp_path / "game.py").write_text(source + "\n".join(steps), encoding="utf-8")
        subprocess.run([sys.executable, "game.py"], cwd=tmp_path, check=True)

    run_program(code, "play.step(181)", "play.read()", "play.step(270)", "play.press('quick_save')")
    run_program(
        code.replace(old, new),
        "play.press('quick_load')",
        "assert 170 < guard.x < 190",
        "play.step(100)",
        f"assert play.transcript == [{expected_line!r}], play.transcript",
    )


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


PACKAGES = "machine states text stage saving game dialogue yarn yarn.staging testing inspector"


@pytest.mark.parametrize("package", ["", *(f".{name}" for name in PACKAGES.split())])
def test_reference_covers_every_name(package):
    module = import_module(f"t2sfsm{package}")
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert re.search(rf"`@?{name}\b", reference), name


def test_machine_and_yarn_tools_import_no_pygame():
    code = "from t2sfsm import Actor, Scene, Story, Wait, markup, script; import t2sfsm.cli, sys;"
    code += "sys.exit('pygame' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
