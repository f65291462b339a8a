import argparse
import subprocess
import sys
from pathlib import Path

import pytest

import t2sfsm
from t2sfsm.cli import new


def create_project(directory):
    parser = argparse.ArgumentParser()
    new.add_commands(parser.add_subparsers())
    arguments = parser.parse_args(["new", str(directory)])
    arguments.run(arguments)


def test_new_game_passes_its_tests_from_any_directory(tmp_path, capsys):
    directory = tmp_path / "games" / "Ann's 灯台 {1}"
    create_project(directory)
    assert "python game.py" in capsys.readouterr().out
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-W=error",
        "--assert=plain",
        "--basetemp=temp",
        str(directory),
    ]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "3 passed in" in report


@pytest.mark.parametrize("name", ["game.py", "README.md", "assets", "assets/story.yarn"])
def test_new_writes_nothing_if_a_path_exists(tmp_path, name):
    existing_path = tmp_path / name
    existing_path.parent.mkdir(exist_ok=True)
    existing_path.write_text("existing")
    with pytest.raises(FileExistsError, match="Nothing was written"):
        create_project(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [existing_path]
    assert existing_path.read_text() == "existing"


def test_new_keeps_unrelated_files(tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.txt").write_text("existing")
    monkeypatch.chdir(tmp_path)
    create_project(".")
    assert f"in {tmp_path.resolve()}\n" in capsys.readouterr().out
    assert f'TITLE = "{tmp_path.name}"' in (tmp_path / "game.py").read_text()
    assert (tmp_path / "notes.txt").read_text() == "existing"


def test_new_game_passes_mypy_strict(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    create_project(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(Path(t2sfsm.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    report, _, status = mypy.run(["--strict", "--follow-imports=silent", "game.py"])
    assert status == 0, report
