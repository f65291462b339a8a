import pytest

from t2sfsm.yarn import Story, transcript


@pytest.fixture
def play_rows(tmp_path):
    """Play lines separated by `|` and indented with dots. Return the events and the warnings."""

    def play_rows(rows):
        body = rows.replace("|", "\n").replace(".", " ")
        path = tmp_path / "story.yarn"
        path.write_text(f"title: Start\n---\n{body}\n===\n", "utf-8")
        story = Story.load(path)
        events = []
        for kind, content in [*transcript(story)][:-1]:
            if kind == "options":
                content = f"[{' '.join(text for text, _ in content)}]"
            events.append(content)
        return " ".join(events), [(warning.line, warning.message) for warning in story.warnings]

    return play_rows


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("->A|..a|..|->B", "[A B] a"),
        ("->A|..a|..|..b|->B", "[A B] a b"),
        ("->A|..a|//|->B", "[A B] a"),
        ("->A|..a|//||->B", "[A B] a"),
        ("->A|..//|..a|->B", "[A B] a"),
        ("->A|..->X|....x|..|..->Y|->B", "[A B] [X Y] x"),
        ("->A|..->X|..|->B", "[A B] [X]"),
        ("->A|....a|..b|->B", "[A] a b [B]"),
        ("->A|..<<if true>>|..a||//|..b|..<<endif>>|->B", "[A B] a b"),
        ("=>a|..b||=>c", "a b c"),
    ],
)
def test_blank_lines_and_comments_preserve_options(play_rows, rows, expected):
    assert play_rows(rows) == (expected, [])


@pytest.mark.parametrize(
    ("rows", "expected", "warning_line_number"),
    [
        ("->A||->B", "[A] [B]", 5),
        ("->A|..a||->B", "[A] a [B]", 6),
        ("->A|..a|..||->B", "[A] a [B]", 7),
        ("->A|..->X|..|..->Y|->B", "[A B] [X] [Y]", 6),
    ],
)
def test_empty_line_splits_options_with_warning(play_rows, rows, expected, warning_line_number):
    events, [(line, message)] = play_rows(rows)
    assert (events, line) == (expected, warning_line_number)
    assert "another menu" in message


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("_雨|__風|..晴", "_雨 __風 晴"),
        ("<<if true>>|.._雨|<<endif>>", "_雨"),
        ("->A|.._雨|..a|->B", "[A B] _雨 a"),
        ("->A|..a|.._雨|->B|..b|_風", "[A B] a _雨 _風"),
        ("->A|__雨|_a|->B", "[A B] _雨 a"),
        ("->A|__a|__<<set $a = 1>>|__b|->B", "[A B] a b"),
        ("->A|_->X|__x|_a|->_B", "[A B] [X] x a"),
        ("->A|->B||_雨", "[A B] _雨"),
    ],
)
def test_full_width_spaces_are_text_unless_indentation(play_rows, rows, expected):
    rows = rows.replace("_", "\u3000")
    assert play_rows(rows) == (expected.replace("_", "\u3000"), [])


@pytest.mark.parametrize(
    ("rows", "expected", "blank_line_number"),
    [
        ("->A|->B|..b||..all", "[A B] all", 6),
        ("->A|..a|//|..all|->B", "[A] a all [B]", 5),
        ("->A||..all|->B", "[A] all [B]", 4),
        ("->A|..->X|....x||..->Y|->B", "[A] [X] x [Y B]", 6),
    ],
)
def test_unindented_blank_line_ends_body_with_warning(play_rows, rows, expected, blank_line_number):
    events, [(line, message)] = play_rows(rows)
    assert (events, line) == (expected, blank_line_number + 1)
    assert f"line {blank_line_number} ends that" in message
