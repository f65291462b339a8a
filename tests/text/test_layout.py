import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import iter_graphemes

from t2sfsm import markup
from t2sfsm.text import Page, Styled, as_text, line_markup

EM = 20


class MonospaceFonts:
    """Every grapheme is one em wide."""

    def __init__(self, em=EM):
        self.em = em

    def measure_width(self, text, is_rtl):
        return self.em * len([*iter_graphemes(text)])

    def get_size(self, look):
        return int((look.size or EM) / (1 + look.is_ruby_text))

    def split_by_face(self, text, look):
        return [(text, MonospaceFonts(self.get_size(look)))]


def iter_pages(text, column_count, height=10_000, **options):
    styled, start = Styled(as_text(text)), 0
    while start < len(styled.chars):
        page = Page(styled, start, MonospaceFonts(), (column_count * EM, height), **options)
        yield page
        assert page.end > start
        start = page.end


def wrap_text(text, column_count):
    return [line.text for page in iter_pages(text, column_count) for line in page.lines]


@pytest.mark.parametrize("column_count", range(4, 15))
def test_layout_follows_kinsoku(column_count):
    text = "「あしたは、きっと晴れるよ。」"
    wrapped_lines = wrap_text(text, column_count)
    assert "".join(wrapped_lines) == text
    for line in wrapped_lines:
        assert line[0] not in "、。」っ" and line[-1] != "「"
        assert len(line) <= column_count


@pytest.mark.parametrize("column_count", [0, 1])
def test_layout_terminates_in_too_narrow_box(column_count):
    assert wrap_text("「あ、a b」", column_count) == ["「", "あ", "、", "a", "b", "」"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one two three", ["one two", "three"]),
        ("a unbreakableword", ["a", "unbreaka", "bleword"]),
        ("well-known fact", ["well-", "known", "fact"]),
        ("a\n\nb\r\nc\n", ["a", "", "b", "c"]),
        ("12345678     x", ["12345678", "x"]),
        ("12345678\nx", ["12345678", "x"]),
        ("  indent", ["  indent"]),
        ("ab 12\u00a0kilos", ["ab", "12\u00a0kilos"]),
    ],
)
def test_layout_breaks_at_word_boundaries(text, expected):
    assert wrap_text(text, 8) == expected


@pytest.mark.parametrize(("align", "x"), [("auto", 0), ("left", 0), ("center", 80), ("right", 160)])
def test_alignment_ignores_hanging_spaces(align, x):
    [page] = iter_pages("ab  ", 10, align=align)
    assert page.lines[0].pieces[0].x == x


def test_ruby_base_stays_on_one_line():
    text = markup("あいう[ruby=とうだい]灯台[/ruby]え")
    assert wrap_text(text, 4) == ["あいう", "灯台え"]


def test_long_ruby_widens_base():
    [page] = iter_pages(markup("[ruby=こころざし]志[/ruby]を"), 10)
    base, ruby, rest = page.lines[0].pieces
    assert (ruby.x, base.x, rest.x) == (0, 15, 50)
    assert ruby.y - EM // 2 * 0.88 >= 0


def test_rtl_layout_keeps_ltr_runs_in_order():
    [page] = iter_pages("שלום abc 123 עולם", 20)
    pieces = page.lines[0].pieces
    assert [(piece.text.strip(), piece.level % 2) for piece in pieces] == [
        ("עולם", 1),
        ("abc 123", 0),
        ("שלום", 1),
    ]
    assert pieces[-1].x + pieces[-1].width == 20 * EM


@pytest.mark.parametrize("tag", ["size=big", "size=0", "speed=0", "pause=x", "pause=true", "ruby"])
def test_invalid_tag_value_error_names_position(tag):
    source = f"[b]a[/b][{tag}]b[/]"
    with pytest.raises(ValueError, match=rf"column 9 .*\[{tag[:4]}.*needs"):
        markup(source)
    with pytest.raises(ValueError, match=rf"character 2, \[{tag[:4]}.*needs"):
        Styled(line_markup(source, {}, str, "en"))


@given(st.lists(st.integers(1, 9), min_size=1, max_size=30), st.integers(9, 40))
def test_layout_matches_greedy_word_wrap(lengths, column_count):
    text = " ".join("x" * length for length in lengths)
    [page] = iter_pages(text, column_count)
    assert [line.text for line in page.lines] == textwrap.wrap(text, column_count)


@given(
    st.text(st.sampled_from("ab  \n\r-あ、。「\u0301\u200d👩שע1\u2067\u202e") | st.characters()),
    st.integers(1, 12),
    st.integers(0, 120),
)
def test_pages_cover_text_and_fit_box(text, column_count, height):
    all_pages = [*iter_pages(text, column_count, height)]
    assert "".join(page.styled.get_plain_text(page.start, page.end) for page in all_pages) == text
    for page in all_pages:
        assert len(page.lines) == 1 or page.extent[1] <= height
        for line in page.lines:
            assert line.width <= column_count * EM or len([*iter_graphemes(line.text)]) == 1
            assert line.grapheme_ends[-1] == line.end


@pytest.mark.parametrize("tag", ["[br/]", "[br /] ", "[br]"])
def test_br_tag_breaks_line(tag):
    assert wrap_text(markup(f"[b]one{tag}two[/b]{tag}{tag}three"), 20) == [
        "one",
        "two",
        "",
        "three",
    ]
    assert markup(f"[nomarkup]{tag}[/nomarkup]").plain == tag


def test_ideographic_space_indents_paragraph():
    text = line_markup("[pause=1/]　朝だ。[br/]　海は静かだった。", {}, str, "ja")
    assert wrap_text(text, 5) == ["　朝だ。", "　海は静か", "だった。"]


@pytest.mark.parametrize(
    ("text", "column_count", "expected_rtl_runs"),
    [
        ("אני גר ב New York (NY)", 40, ["אני גר ב "]),
        ("I said שלום [עולם] 😀 then", 40, ["שלום [עולם]"]),
        ("אב York (New York)", 12, ["אב "]),  # the pair is on two lines
        ("abc (def)\nאב (cd) Level(1) levels: [", 40, ["אב (", ") ", ": ["]),
    ],
)
def test_bracket_pair_has_one_direction(text, column_count, expected_rtl_runs):
    pieces = [piece for line in next(iter_pages(text, column_count)).lines for piece in line.pieces]
    assert [
        piece.text for piece in sorted(pieces, key=lambda piece: piece.start) if piece.is_rtl
    ] == expected_rtl_runs


@pytest.mark.parametrize("column_count", range(9, 16))
def test_korean_breaks_only_at_spaces(column_count):
    text = '오늘 "사과"를 100%로 샀습니다. NPC(상인)와 도서관에서 3시에 만나겠습니다.'
    assert " ".join(wrap_text(text, column_count)) == text


def test_korean_word_longer_than_line_is_split():
    assert wrap_text("가나다라마바 사", 4) == ["가나다라", "마바 사"]


@pytest.mark.parametrize("column_count", range(4, 12))
@pytest.mark.parametrize(
    "text",
    [
        "วันนี้อากาศดีมากเราจะเดินทางไปโรงเรียนและตลาดใกล้แม่น้ำ",
        "ມື້ນີ້ອາກາດດີຫຼາຍເຮົາຈະເດີນທາງໄປໂຮງຮຽນແລະຕະຫຼາດ",
    ],
    ids=["Thai", "Lao"],
)
def test_vowel_stays_with_its_consonant(text, column_count):
    wrapped_lines = wrap_text(text, column_count)
    assert "".join(wrapped_lines) == text
    assert not [line for line in wrapped_lines if line[-1] in "เแโใไัເແໂໃໄ" or line[0] in "ะาำະາຳຽ"]


@pytest.mark.parametrize(
    ("source", "column_count", "expected"),
    [
        ("Hafen\xadmeister", 8, ["Hafen-", "meister"]),
        ("[b]Hafen\xad[/b]meister", 8, ["Hafen-", "meister"]),
        ("Hafen\xadmeister", 13, ["Hafen\xadmeister"]),
        ("Hafen\xad meister\xad", 8, ["Hafen\xad", "meister\xad"]),
    ],
)
def test_soft_hyphen_is_drawn_only_at_line_break(source, column_count, expected):
    [page] = iter_pages(markup(source), column_count)
    assert ["".join(piece.text for piece in line.pieces) for line in page.lines] == expected


def test_overlong_korean_word_follows_kinsoku():
    assert wrap_text("가나다라)를마바?네", 4) == ["가나다", "라)를마", "바?네"]


def test_thai_leading_vowel_stays_with_consonant_cluster():
    assert wrap_text("การเปลี่ยน", 5) == ["การ", "เปลี่ยน"]
