"""Which modules are user modules, in each way that a game can be installed."""

import compileall
import os
import subprocess
import sys
import zipapp

import pytest

MAIN = """
import state
from t2sfsm import Game, Scene
def add_score():
    state.score += 1
game = Game(Scene())
game.step()
add_score()
snapshot = game.snapshot()
add_score()
game.restore(snapshot)
print(state.score)
"""


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "game"
    directory.mkdir()
    (directory / "state.py").write_text("score = 0\n")
    (directory / "__main__.py").write_text(MAIN)
    return directory


def run_program(path, *import_paths):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*import_paths, *sys.path]))}
    output = subprocess.check_output([sys.executable, path], env=environment, text=True)
    return output.splitlines()[-1]


def test_zipapp_saves_globals_of_other_modules(directory):
    zipapp.create_archive(directory, directory.with_suffix(".pyz"))
    assert run_program(directory.with_suffix(".pyz")) == "1"


def test_bytecode_build_saves_globals_of_other_modules(directory):
    compileall.compile_dir(directory, legacy=True, quiet=1)
    for path in directory.glob("*.py"):
        path.unlink()
    assert run_program(directory / "__main__.pyc") == "1"


@pytest.mark.parametrize(("requirement", "expected"), [("t2sfsm>=0.2", "1"), ("numpy", "2")])
def test_distribution_is_user_code_only_if_it_depends_on_library(directory, requirement, expected):
    site_directory = directory.parent / "site-packages"
    metadata_directory = site_directory / "state-1.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text(f"Name: state\nRequires-Dist: {requirement}\n")
    (directory / "state.py").rename(site_directory / "state.py")
    assert run_program(directory, site_directory) == expected


def test_launcher_with_its_own_main_module_does_not_hide_startup_code(directory):
    source = MAIN.replace("import state", "import state, sys\nARGUMENTS = sys.argv")
    source = source.replace("def add_score():", "def add_score():\n    ARGUMENTS")
    (directory / "game.py").write_text(
        source + "import json\nprint(json.loads(snapshot)['body']['external'])"
    )
    launcher = f"import runpy; runpy.run_path({str(directory / 'game.py')!r}, run_name='__main__')"
    (directory / "launcher.py").write_text(launcher)
    assert run_program(directory / "launcher.py") == "['game.ARGUMENTS']"
