import pytest

from t2sfsm.yarn import YarnError

TYPOS_BY_HINT = {
    "->": ["→ Go", "→Go <<if true>> #a", "–> Go", "—> Go", "ー＞行く", "－＞ 行く", "-＞ Go",
           "- > Go", "--> Go", "➔ Go", "\uf0e0 Go", "\u200b-> Go", "\u3000→ 行く"],
    "=>": ["⇒ Hi", "＝＞ Hi"],
    "<<": ["＜＜wait 1＞＞", "＜＜背景 学校＞＞", "<＜wait 1>>", "«wait 1.5»", "« set $a to 1 »",
           "«stop»", "«jump End»", "《show Aoi happy》", "≪fade_out≫", "«set $a = $a + 1»",
           "<wait 1>", "<shake>>", "-> Go «if $a > 1»", "-> 行く ＜＜if $a＞＞", "-> Go «once»"],
    "{ and }": ["Hi, ｛$name｝", "<<show ｛$who｝>>"],
    "write #": ["Hi ＃line:a"],
    "markup, write": ["［b］Hi［/b］", "Hi［pause=3／］"],
    "write //": ["／／ メモ"],
    "straight": ["<<show “Old Mae”>>", "[a b=“c”]Hi[/a]"],
    "minus": ["<<move –2>>"],
    "Write set": ["<<Set $a = 1>>", "<<ｓｅｔ $a = 1>>"],
    "\\/\\/": ["Stop >///< it", "See http://example.com", "あ… ///", "-> a//b"],
    "\\#": ["We're #1!", "I like C# now"],
}  # fmt: skip
PROSE = [
    "«Bonjour», dit-elle.", "« Bonjour ! »", "«Bonjour»", "«oui»", "«Привет»", "«wait for me!»",
    "Aoi: He said «if only» and «stop».", "《三体》を読んだ。", "《三体》", "Paris → Lyon",
    "-> → North", "[nomarkup]→[/nomarkup] North", "— Yes, he said.", "ーーそうか。",
    "<3", "->_<", "(＞＜)", "＞＜",
    "“Hi,” she said.", "Hi // note", "Hi #happy #line:1", "Hi#line:1", "Hi #2nd", "a \\/\\/ b",
    "［注意］＃１", '<<say "a “b” –2">>', "<<背景 学校>>", "1/2 and/or 3", "Hi <<if true>>// note",
]  # fmt: skip


@pytest.mark.parametrize(
    ("line", "hint"), [(line, hint) for hint, lines in TYPOS_BY_HINT.items() for line in lines]
)
def test_typo_has_one_warning_with_hint(load_story, line, hint):
    [warning] = load_story(f"Before\n{line}").warnings
    assert (warning.line, hint in warning.message) == (4, True)


@pytest.mark.parametrize("line", PROSE)
def test_prose_causes_no_warning(load_story, line):
    assert load_story(line).warnings == ()


@pytest.mark.parametrize(("typed", "expected"), [("＞", ">"), ("≥", ">="), ("–", "-")])
def test_homoglyph_in_expression_is_reported(load_story, typed, expected):
    with pytest.raises(YarnError, match=f"Write {expected} in plain ASCII"):
        load_story(f"{{2 {typed} 1}}")
