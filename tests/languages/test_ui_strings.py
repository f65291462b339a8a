import json
from importlib.resources import files

import pytest

from t2sfsm.game import WORDS, word
from t2sfsm.languages import read_ui_strings


@pytest.mark.parametrize("tag", ["de", "es", "fr", "ja", "ko", "pt-BR", "ru", "zh-Hans"])
def test_built_in_table_translates_every_string(tag):
    table = json.loads(files("t2sfsm.languages").joinpath(f"tables/{tag}.json").read_bytes())
    assert table["credit"].startswith("Model-translated")
    assert table["strings"].keys() == read_ui_strings().keys()
    assert all(table["strings"].values())


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", "Neues Spiel"),
        ("de_AT", "Neues Spiel"),
        ("es-LA", "Nueva partida"),
        ("pt", "Novo jogo"),
        ("zh", "新游戏"),
        ("zh-CN", "新游戏"),
        ("zh-TW", "New game"),
        ("", "New game"),
    ],
)
def test_word_falls_back_from_regional_tag(language, expected):
    assert word("New game", language) == expected


def test_word_prefers_regional_table(monkeypatch):
    monkeypatch.setitem(WORDS, "pt-PT", {"Save": "Guardar"})
    assert [word("Save", "pt-PT"), word("Back", "pt-PT")] == ["Guardar", "Voltar"]
    assert word("Save", "pt-BR") == "Salvar"


def test_word_keeps_built_in_strings_when_table_is_replaced(monkeypatch):
    monkeypatch.setitem(WORDS, "fr", {"Back": "Précédent"})
    assert [word("Back", "fr"), word("Yes", "fr")] == ["Précédent", "Oui"]
