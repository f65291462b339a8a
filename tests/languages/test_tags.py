import pytest

from t2sfsm.languages import match_language

AVAILABLE = ("en", "en-GB", "es", "pt-BR", "pt_PT", "sr-Latn", "zh", "zh-Hans", "zh-Hant")


@pytest.mark.parametrize(
    ("requested", "expected"),
    [
        ("es", ("es",)),
        ("ES_la", ("es",)),
        ("es-419", ("es",)),
        ("en-US", ("en", "en-GB")),
        ("en-gb", ("en-GB", "en")),
        ("pt", ("pt-BR", "pt_PT")),
        ("pt-PT", ("pt_PT", "pt-BR")),
        ("zh-CN", ("zh", "zh-Hans")),
        ("zh-Hans-CN", ("zh-Hans", "zh")),
        ("zh-TW", ("zh-Hant", "zh")),
        ("sr", ()),
        ("it", ()),
        ("", ()),
    ],
)
def test_match_language_orders_matches(requested, expected):
    assert match_language(requested, AVAILABLE) == expected


def test_match_language_accepts_unknown_language():
    assert match_language("qqq-XX", ["qqq", "en"]) == ("qqq",)
