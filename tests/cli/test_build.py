"""What `t2sfsm build` ships and rejects. `.ci/ship` and `.ci/ship_novel` run real builds."""

import io
from pathlib import Path

import pygame
import pytest

from t2sfsm import Game, Scene
from t2sfsm.cli import main
from t2sfsm.cli.build import sanitize_file_name
from t2sfsm.game import ASSET_SUFFIXES
from t2sfsm.shipping import Project, freezer, manifest


@pytest.fixture
def novel_directory(tmp_path):
    directory = tmp_path / "Ann's 灯台"
    assert main(["new", "--novel", str(directory)]) == 0
    return directory


def create_files(directory, names):
    for name in names.split():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def list_shipped_names(directory, **options):
    return [path.as_posix() for path in Project(directory, **options).list_shipped_files()]


def test_build_rejects_novel_with_error(novel_directory, capsys):
    (novel_directory / "mira" / "smile.png").unlink()
    assert main(["build", str(novel_directory)]) == 1
    assert "mira/smile" in capsys.readouterr().err
    assert not (novel_directory / "dist").exists()


def test_novel_omits_notes_hidden_files_and_earlier_builds(novel_directory):
    expected = {path.relative_to(novel_directory) for path in novel_directory.rglob("*.*")}
    create_files(
        novel_directory,
        "notes.docx keys.json .git/a.png dist/a.png env/pyvenv.cfg env/a.py "
        "out/a/frozen_application_license.txt out/a/game/a.png",
    )
    assert set(Project(novel_directory, has_python=False).list_shipped_files()) == expected


def test_game_ships_code_data_and_all_assets(tmp_path):
    shipped = (
        "assets/level.dat assets/slot-machine.json data/items.toml game.py items.json "
        "maps/yard.tmx rooms/build/a.py rooms/test_chamber.py"
    )
    create_files(tmp_path, shipped)
    create_files(tmp_path, ".env tests/a.py test_game.py saves/notes.json conda/conda-meta/a.json")
    Game(Scene(), save_folder=tmp_path / "saves").save("1")
    create_files(tmp_path, "pyproject.toml notes.txt art/hero.psd")
    assert list_shipped_names(tmp_path) == shipped.split()
    assert Project(tmp_path).list_omitted_files() == [
        *map(Path, ["art/hero.psd", "notes.txt", "test_game.py"])
    ]


@pytest.mark.parametrize("pattern", ["levels", "levels/*.txt", "**/1.txt"])
def test_include_pattern_adds_files(tmp_path, pattern):
    create_files(tmp_path, "levels/1.txt notes.txt")
    assert list_shipped_names(tmp_path, include_patterns=(pattern,)) == ["levels/1.txt"]


def test_exclude_pattern_removes_files(tmp_path):
    create_files(tmp_path, "game.py secrets.json tools/a.py")
    assert list_shipped_names(tmp_path, exclude_patterns=("secrets.*", "tools")) == ["game.py"]


def test_novel_ships_every_format_that_check_accepts(tmp_path):
    names = {f"a{suffix}" for suffixes in ASSET_SUFFIXES.values() for suffix in suffixes}
    create_files(tmp_path, " ".join(names))
    assert list_shipped_names(tmp_path, has_python=False) == sorted(names)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_build_rejects_table_outside_novel(novel_directory, tmp_path, capsys, is_absolute):
    table = "../Japanese.csv"
    if is_absolute:
        table = (tmp_path / "Japanese.csv").as_posix()
    project = f'{{"localisation": {{"ja": {{"strings": "{table}"}}}}}}'
    (novel_directory / "p.yarnproject").write_text(project)
    assert main(["tag", str(novel_directory)]) == 0
    assert main(["strings", str(novel_directory), "--lang", "ja"]) == 0
    assert main(["build", str(novel_directory)]) == 1
    error = capsys.readouterr().err
    assert "would omit" in error and "Japanese.csv" in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.py", "does not exist"),
        ("notes.txt", "a game's .py file"),
        ("game.py --root code", "--root must be a directory that contains"),
        ("game.py --include *.dat", "matches no file"),
        ("game.py --include ../a", "must be inside"),
        ("game.py --output . --name code", "is not an earlier build"),
        ("test_game.py", "would omit test_game.py"),
    ],
)
def test_build_rejects_bad_arguments(tmp_path, monkeypatch, capsys, arguments, message):
    create_files(tmp_path, "game.py test_game.py notes.txt code/a.py")
    monkeypatch.chdir(tmp_path)
    assert main(["build", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "code" / "a.py").exists()


def test_source_files_are_those_of_user_packages_and_scripts(tmp_path):
    sources = {
        "local": ("local.py", ""),
        "rpg": ("site-packages/rpg/__init__.py", ""),
        "rpg.hero": ("site-packages/rpg/hero.py", "lazy from t2sfsm import Actor"),
        "other": ("site-packages/other.py", "import json"),
    }
    for path, text in sources.values():
        create_files(tmp_path, path)
        (tmp_path / path).write_text(text)
    files = manifest.list_source_files({name: tmp_path / sources[name][0] for name in sources})
    destinations = [file.destination.as_posix() for file in files]
    assert destinations == ["local.py", "rpg/__init__.py", "rpg/hero.py"]


def test_build_name_is_valid_on_every_system():
    assert sanitize_file_name('Fate/灯台: "Zero"?\nA subtitle') == "Fate 灯台 Zero"


def test_icon_opens_in_pillow():
    pillow = pytest.importorskip("PIL.Image")
    image = pygame.Surface((40, 20), 0, 32)
    image.fill("red")
    icon = pillow.open(io.BytesIO(freezer.encode_icon(image))).convert("RGBA")
    assert (icon.size, icon.getpixel((128, 0))[3]) == ((256, 256), 0)
    assert icon.getpixel((128, 128)) == pytest.approx((255, 0, 0, 255), abs=3)
