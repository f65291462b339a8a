import os
import subprocess
import sys

import pygame
import pytest

from t2sfsm.cli import main, play
from t2sfsm.yarn.staging import load_novel


@pytest.fixture
def novel(tmp_path):
    directory = tmp_path / "Ann's 灯台"
    assert main(["new", "--novel", str(directory)]) == 0
    return directory


def test_new_novel_passes_check_and_plays(novel):
    assert main(["check", "--strict", str(novel)]) == 0
    assert main(["play", str(novel), "--headless", "--node", "Start"]) == 0
    assert load_novel(novel).title == "Ann's 灯台"


def test_new_novel_overwrites_nothing(novel, capsys):
    (novel / "story.yarn").write_text("mine")
    assert main(["new", "--novel", str(novel)]) == 1
    assert "Nothing was written" in capsys.readouterr().err
    assert (novel / "story.yarn").read_text() == "mine"


def test_tools_use_yarnproject_of_novel(novel, tmp_path):
    (novel / "drafts").mkdir()
    (novel / "drafts" / "old.yarn").write_text("title: Start\n---\nA draft\n===")
    project = '{"excludeFiles": ["drafts/**"], "localisation": {"ja": {"strings": "%s"}}}'
    (novel / "p.yarnproject").write_text(project % "Japanese.csv")
    for tool, *options in (["tag"], ["strings", "--lang", "ja"], ["transcript"], ["check"]):
        assert main([tool, str(novel), *options]) == 0
    assert "#line" not in (novel / "drafts" / "old.yarn").read_text()
    assert load_novel(novel).story.languages == ("en", "ja")


def test_check_expands_glob_and_writes_utf_8_to_cp1252_pipe(tmp_path):
    directory = tmp_path / "[old]"
    directory.mkdir()
    (directory / "灯台.yarn").write_text("title: Start\n---\n<<jump 港>>\n===", "utf-8")
    command = [sys.executable, "-m", "t2sfsm", "check", str(directory / "*.yarn")]
    process = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert "灯台.yarn:3" in (process.stdout + process.stderr).decode()


def test_check_reports_undefined_node_once(novel, capsys):
    (novel / "novel.toml").write_text("")
    (novel / "story.yarn").write_text("title: Start\n---\n<<jump good_ending>>\n===")
    assert main(["check", str(novel)]) == 1
    assert "0 warnings, 1 error" in capsys.readouterr().out


def test_built_novel_reports_crash(novel, tmp_path, monkeypatch):
    messages = []
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path / "saves"))
    monkeypatch.setattr(sys, "argv", ["novel"])
    monkeypatch.setattr(pygame.display, "message_box", lambda _, text, *rest: messages.append(text))
    (novel / "novel.toml").unlink()
    (novel / "story.yarn").write_text("title: Start\n---\n<<background gone>>\n===")
    with pytest.raises(SystemExit, match="1"):
        play.play_frozen_novel(novel)
    assert "Traceback" in (tmp_path / "saves" / "crash.txt").read_text("utf-8")
    assert "backgrounds/gone" in messages[0]
    assert str(tmp_path / "saves" / "crash.txt") in messages[0]


@pytest.mark.parametrize("command", [["check"], ["play", "--headless", "--frames", "1"]])
def test_headless_command_needs_no_display(novel, command):
    unset = "SDL_", "XDG_RUNTIME", "DISPLAY", "WAYLAND"
    env = {key: value for key, value in os.environ.items() if not key.startswith(unset)}
    process = subprocess.run(
        [sys.executable, "-m", "t2sfsm", *command, novel], env=env, capture_output=True
    )
    assert (process.returncode, process.stderr) == (0, b"")
