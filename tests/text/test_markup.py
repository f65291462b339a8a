import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import markup
from t2sfsm.text import (
    MarkupError,
    Span,
    Styled,
    Text,
    find_markup_warnings,
    line_markup,
    split_speaker,
)


def get_tagged_ranges(text):
    return [(span.name, text.plain[span.start : span.end]) for span in text.spans]


def parse_line(source, *values, language="en"):
    return line_markup(source, {str(n): v for n, v in enumerate(values)}, str, language)


@pytest.mark.parametrize(
    ("source", "plain", "tags"),
    [
        ("", "", []),
        ("a [b]bold[/b] c", "a bold c", [("b", "bold")]),
        ("[a]x[b]y[/a]z[/b]", "xyz", [("a", "xy"), ("b", "yz")]),
        ("[a]x[b]y[/]z", "xyz", [("a", "xy"), ("b", "y")]),
        ("[a]x[a]y[/a]z[/a]", "xyz", [("a", "xyz"), ("a", "y")]),
        ("[ b ]x[ / b ]", "x", [("b", "x")]),
        ("[強]灯台[/強]", "灯台", [("強", "灯台")]),
        (r"\[b\] \{x\} \\ a\b ] 5%", r"[b] {x} \ a\b ] 5%", []),
        ("[nomarkup][b]x[/][/nomarkup]!", "[b]x[/]!", [("nomarkup", "[b]x[/]")]),
        ("Mae: hi", "Mae: hi", []),
    ],
)
def test_tags_become_spans(source, plain, tags):
    assert (markup(source).plain, get_tagged_ranges(markup(source))) == (plain, tags)


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ("30", 30), ("-2", -2), ("0.5", 0.5), (".5", 0.5), ("true", True), ("False", False),
        ("#f80", "#f80"), ("とうだい", "とうだい"), ("ui/coin.png", "ui/coin.png"),
        ('"12"', "12"), ('""', ""), (r'"a \"b\" ]"', 'a "b" ]'),
    ],
)  # fmt: skip
def test_properties_have_types(literal, value):
    parsed_value = markup(f"[a={literal}/]").spans[0].get()
    assert (parsed_value, type(parsed_value)) == (value, type(value))


def test_tag_accepts_several_properties():
    assert markup("[a=1 b = x/]").spans == (Span("a", 0, 0, (("a", 1), ("b", "x"))),)


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        ("Well,[pause=500/] no", "Well, no"),
        ("Well, [pause=500/] no", "Well, no"),
        ("[a/] x", "x"),
        ("A [a trimwhitespace=false/] B", "A  B"),
        ("A[a trimwhitespace=true/] B", "AB"),
        ("Pay [icon=coin/] now", "Pay  now"),
        ('[select value=a a=""/] B', " B"),
    ],
)
def test_self_closing_tag_trims_doubled_space(source, plain):
    assert markup(source).plain == plain


def test_values_stay_text():
    text = markup("[b]{name}[/b] [color={name}]{n}[/color]", name="[/b][i", n=3)
    assert get_tagged_ranges(text) == [("b", "[/b][i"), ("color", "3")]
    assert text.spans[1].get() == "[/b][i"
    assert markup("[size={n}/][ruby={s}/]", n=30, s="30").spans[0].get() == 30
    assert markup("[ruby={s}/]", s="30").spans[0].get() == "30"
    assert markup('[select value=a a="{x} %"/]', x="5%").plain == "5% a"


def test_rich_value_keeps_spans():
    text = markup("Hi [i]{name}![/i]", name=markup("[b]Mae[/b]"))
    assert get_tagged_ranges(text) == [("i", "Mae!"), ("b", "Mae")]


@pytest.mark.parametrize(
    ("source", "column", "cause"),
    [
        ("ab [b]x", 4, "never closed"),
        ("ab[/b]", 3, "closes nothing"),
        ("a [b", 3, "not complete"),
        ("a [size=]x", 3, "not complete"),
        ("a [two words]x[/two]", 3, "not complete"),
        ("a []", 3, "needs a name"),
        ("Hi {name}", 4, "no value"),
        ("Hi {a b}", 4, "placeholder"),
        ("[nomarkup]x", 1, "never closed"),
        ("x[plural value=a other=b/]", 2, "needs a number"),
        ("x[select value=a b=c/]", 2, "no text for 'a'"),
        ("x[select a=b/]", 2, "needs a value"),
    ],
)
def test_markup_error_names_column(source, column, cause):
    with pytest.raises(MarkupError, match=f"column {column} .*{cause}"):
        markup(source)


def test_plural_tag_uses_language_rules():
    source = '[plural value={0} one="% a" few="% b" many="% c" other="% d"/]'
    assert [parse_line(source, n, language="ru").plain for n in (21, 3, 5, 1.5)] == [
        "21 a", "3 b", "5 c", "1.5 d",
    ]  # fmt: skip
    assert parse_line(source, 1, language="pt-BR").plain == "1 a"
    assert parse_line(source, 1, language="pirate").plain == "1 d"
    assert markup('[ordinal value={n} two="%nd" other="%th"/]', n=22).plain == "22nd"
    assert markup("[select value={b} true=yes false=no/]", b=True).plain == "yes"


@pytest.mark.parametrize(
    ("source", "speaker", "expected_text"),
    [
        ("Mae: Hi: there", "Mae", "Hi: there"),
        ("イブ：やあ", "イブ", "やあ"),
        ("イブ:やあ", "イブ", "やあ"),
        ("{0}: Hi", "A: B", "Hi"),
        ("{0} waves", None, "A: B waves"),
        (r"Note\: this", None, "Note: this"),
        ("It is 12:30", None, "It is 12:30"),
        (":)", None, ":)"),
        ('[character name="Mae"/]Note: hi', "Mae", "Note: hi"),
    ],
)
def test_split_speaker_finds_name(source, speaker, expected_text):
    assert split_speaker(parse_line(source, "A: B")) == (speaker, Text(expected_text))


def test_split_speaker_shifts_spans():
    _, expected_text = split_speaker(parse_line("[i][u]Mae[/u]: so[/i] [b]bold[/b]"))
    assert get_tagged_ranges(expected_text) == [("i", "so"), ("b", "bold")]


SOURCE_FRAGMENTS = [
    *'[]/={}\\" :%ab1\n',
    "[b]",
    "[/b]",
    "[/]",
    "{x}",
    "[nomarkup]",
    "[plural value=",
    "/]",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SOURCE_FRAGMENTS)).map("".join), st.text())
def test_markup_returns_text_or_raises_markup_error(source, value):
    assert markup("[b]{x}[/b]", x=value) == Text(value, (Span("b", 0, len(value)),))
    with contextlib.suppress(MarkupError):
        text = markup(source, x=value)
        assert all(0 <= span.start <= span.end <= len(text.plain) for span in text.spans)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.sampled_from(SOURCE_FRAGMENTS)).map("".join))
def test_template_values_stay_text(value):
    assert markup(t"[b]{value}[/b]") == Text(value, (Span("b", 0, len(value)),))


def test_template_applies_conversion_and_format_spec():
    name, price, size = "Mae", 1234.5, 30
    text = markup(t"{name!r} [size={size}]{price:,.2f}[/size] {name=}")
    assert text.plain == "'Mae' 1,234.50 name='Mae'"
    assert text.spans[0].get() == 30


def test_template_literal_braces_and_backslashes_are_text():
    name = "Mae"
    assert markup(t"{{0}} \\{{x}} \\[b] {name}").plain == "{0} {x} [b] Mae"
    assert markup(t"C:\\{name}").plain == "C:\\Mae"


def test_template_nests_templates_and_rich_text():
    name = "[i]"
    inner = t"[b]{name}[/b]"
    assert get_tagged_ranges(markup(t"{inner} {markup('[u]x[/u]')}")) == [("b", "[i]"), ("u", "x")]


def test_template_rejects_keyword_values():
    with pytest.raises(TypeError, match=r"no keyword values; got \['name'\]"):
        markup(t"Hi", name="Mae")


@pytest.mark.parametrize(
    ("language", "number", "expected"),
    [
        ("es-LA", 1, "one"),
        ("ES_xl", 1, "one"),
        ("ru-Cyrl-XX", 3, "few"),
        ("en-US-x-pirate", 1, "one"),
        ("pt-BR", 0, "one"),
        ("pt-PT-x-azores", 0, "other"),
        ("", 1, "other"),
    ],
)
def test_plural_rules_fall_back_by_truncating_language_tag(language, number, expected):
    source = "[plural value={0} one=one few=few other=other/]"
    assert parse_line(source, number, language=language).plain == expected


@pytest.mark.parametrize(
    ("tag", "hint"),
    [
        ("<B>", "[b]"),
        ("</i>", "[i]"),
        ("<#f80>", "[color="),
        ("<size=120%>", "[size=120%]"),
        ("<br/>", "[br/]"),
        ("<sprite index=3>", "[icon="),
        ('<link="x">', "Remove it"),
    ],
)
def test_textmeshpro_tag_stays_literal_with_warning(tag, hint):
    source = f"a {tag}b</u>"
    [(offset, message)] = find_markup_warnings(source)
    assert (offset, parse_line(source).plain) == (2, source)
    assert tag in message and hint in message


def test_other_angle_brackets_give_no_warning():
    assert find_markup_warnings("1 < 2 <3 <sigh> [nomarkup]<b>[/nomarkup]") == []


def test_size_tag_accepts_percentage():
    assert Styled(markup("[size=150%]a[/size]")).get_look(0).size_factor == 1.5
