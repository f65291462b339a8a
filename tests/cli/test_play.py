import json

import pygame
import pytest

from t2sfsm.cli import main


def test_demo_list_names_each_demo(capsys):
    assert main(["demo", "--list"]) == 0
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert names == ["novel", "village", "swarm", "knight"]


def test_demo_knight_prints_article_output(capsys):
    assert main(["demo", "knight"]) == 0
    expected = "Attack!\nGuard!\nWait(Halt)\n====\nAttack!\nAttack!\nGuard!\nend\n"
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize("name", ["novel", "village"])
def test_demo_screenshot_differs_by_language(name, tmp_path):
    screenshots = []
    for language in ("en", "ja"):
        path = tmp_path / f"{language}.bmp"
        options = ["--headless", "--frames", "120", "--lang", language, "--screenshot", str(path)]
        assert main(["demo", name, *options]) == 0
        screenshots.append(pygame.image.tobytes(pygame.image.load(path), "RGB"))
    assert screenshots[0] != screenshots[1]


def test_lang_option_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path))
    assert main(["demo", "--lang", "ja", "--frames", "1"]) == 0
    assert json.loads((tmp_path / "settings.json").read_bytes())["language"] != "ja"


def test_demo_error_exits_with_status_1(capsys, tmp_path):
    with pytest.raises(SystemExit, match="1"):
        main(["demo", "nvoel"])
    assert "novel" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="1"):
        main(["demo", "--lang", "jp"])
    assert "ja" in capsys.readouterr().err
    unwritable_path = str(tmp_path / "missing" / "a.png")
    assert main(["demo", "--headless", "--frames", "1", "--screenshot", unwritable_path]) == 1
    assert "Cannot write" in capsys.readouterr().err
