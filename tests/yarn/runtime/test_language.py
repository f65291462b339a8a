import pytest

from t2sfsm import RunawayError
from t2sfsm.yarn import YarnError, transcript

VALUES = {
    "0.1 + 0.2": "0.3", "1 / 3": "0.33333334", "16777216 + 1": "16777216", "100000000": "100000000",
    "1000000000 * 10": "1E+10", "0.00001": "1E-05", "0.0001": "0.0001", "1 / 0": "Infinity",
    "-1 / 0": "-Infinity", "0 / 0": "NaN", "-7 % 3": "-1", "7.5 % 2": "1.5", "9" * 50: "Infinity",
    "1 % 0": "NaN", "1 % 0.25": "0", "(1 / 0) % 2": "NaN",
    "1 + 2 * 3 - 4 - 1": "2", "-2 * -(1 + 2)": "6", "true or false and false": "False",
    "not true == false": "True", "true ^ true": "False", "1 lt 2 is 2 gte 2": "True",
    r'"a\"" + "}#//"': 'a"}#//', "round(2.5)": "2", "round(3.5)": "4", "floor(-1.5)": "-2",
    "round_places(1.2345, 2)": "1.23", "ceil(1.2)": "2", "inc(1)": "2", "inc(1.5)": "2",
    "dec(1)": "0", "dec(1.5)": "1", "decimal(-1.25)": "-0.25", "int(-1.9)": "-1",
    "min(1, 2) + max(1, 2)": "3", 'number("1.5") + number(true)': "2.5", 'bool("TRUE")': "True",
    "bool(0)": "False", "string(1.50) + string(true)": "1.5True", "format_invariant(2.5)": "2.5",
    'format("{0:F2}", 1.005)': "1.01", 'format("{0:N0}", 1234567)': "1,234,567",
    'format("{0:D3}", -7)': "-007", 'format("{0:P0}", 0.5)': "50%", 'format("{0:00}", 5)': "05",
    'format("{0:#,##0.0#}", 1234.5)': "1,234.5", 'format("{{{0,3}}}", "a")': "{  a}",
}  # fmt: skip


@pytest.mark.parametrize(("expression", "expected"), VALUES.items())
def test_expression_has_official_value(play_lines, expression, expected):
    assert play_lines(f"{{{expression}}}") == [expected]


@pytest.mark.parametrize(
    "expression",
    ['number("x")', 'bool("x")', "dice(0)", "floor(1 / 0)", 'format("{0:C}", 1)'],
)
def test_failing_expression_reports_line(play_lines, expression):
    with pytest.raises(YarnError, match=r"story\.yarn:4:\d+: error: .* failed"):
        play_lines(f"Hi\n{{{expression}}}")


def test_random_functions_cover_range_and_follow_seed(load_story, play_lines):
    story = load_story("{dice(3)}{random_range(4, 5)}\n{random_range_float(1, 2) + random()}")
    runs = [play_lines(story, seed=seed) for seed in range(60)]
    assert {run[0] for run in runs} == {"14", "15", "24", "25", "34", "35"}
    assert len({run[1] for run in runs}) == 60
    assert all(1 <= float(run[1]) < 3 for run in runs)
    assert play_lines(story, seed=7) == runs[7]


def test_escapes_and_values_stay_text(play_lines):
    script = r"""
        <<set $名前 to "[b]{0}: x">>
        \#1 \<\<a\>\> \{0\} \[b\] \\ a/b <c> \/\/ #tag // comment
        {$名前} [color=#f80]says[/color] {$名前}
        [Leave] {1}
    """
    assert play_lines(script) == [
        r"#1 <<a>> {0} [b] \ a/b <c> //", "[b]{0}: x says [b]{0}: x", "[Leave] 1",
    ]  # fmt: skip


def test_conditions_and_statements_share_line(play_lines):
    script = """
        <<set $n to 2>><<set $n *= 3>> // six
        <<if $n < 6>>
        small
        <<elseif $n == 6>>six
            <<if($n>1)>>
            big <<if true>>
            hidden <<if false>>
            <<endif>>
        <<else>>
        large
        <<endif>>
        end
    """
    assert play_lines(script) == ["six", "big", "end"]


def test_options_nest_and_fall_through(load_story):
    script = """
        Well?
        -> A
            -> A1 <<if false>>
            in A
            still in A
        // between
        -> B

        -> C
        end
    """
    assert [*transcript(load_story(script))] == [
        ["line", "Well?"],
        ["options", [["A", True], ["B", True]]],
        ["options", [["A1", False]]],
        ["line", "in A"],
        ["line", "still in A"],
        ["options", [["C", True]]],
        ["line", "end"],
        ["stop"],
    ]


@pytest.mark.parametrize("indent", ["\t", " ", "\u3000", "\xa0\xa0"])
def test_any_whitespace_indents_body(play_lines, indent):
    assert play_lines(f"-> A\n{indent}a\n-> B\n{indent}b\nend", 2) == ["b", "end"]


def test_once_runs_until_reset(load_story, play_lines):
    story = load_story("""
        <<once>>
        first
        <<else>>
        again
        <<endonce>>
        single <<once>>
        -> A <<once>>
            a
        -> B
            b
    """)
    assert [play_lines(story), play_lines(story)] == [["first", "single", "a"], ["again", "b"]]
    story.reset()
    assert play_lines(story) == ["first", "single", "a"]


def test_jump_counts_visit_to_every_open_node(play_lines):
    script = """
        title: Start
        ---
        <<detour Back>>
        <<detour {"Aw" + "ay"}>>
        never
        ===
        title: Back
        tracking: never
        ---
        back
        <<return>>
        never
        ===
        title: Away
        ---
        {visited("Start")}
        <<jump End>>
        ===
        title: End
        ---
        {visited_count("Start")} {visited("Aw" + "ay")} {visited("Back")}
        <<stop>>
        never
        ===
    """
    assert play_lines(script) == ["back", "False", "1 True False"]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("first", "aaaa"), ("best", "cccc"), ("best_least_recently_seen", "cbac")],
)
def test_saliency_strategy_orders_lines(load_story, play_lines, strategy, expected):
    story = load_story("=> a\n=> b <<if true>>\n=> c <<if true or true>>\n=> d <<if false>>")
    story.saliency = strategy
    assert "".join(play_lines(story)[0] for _ in range(4)) == expected


def test_default_saliency_shuffles_without_repeats(load_story, play_lines):
    orders = set()
    for seed in range(12):
        story = load_story("=> a\n=> b\n=> c")
        orders.add(
            "".join(play_lines(story, seed=seed * 3 + run_index)[0] for run_index in range(3))
        )
    assert len(orders) > 2
    assert all(sorted(order) == ["a", "b", "c"] for order in orders)


def test_node_group_follows_conditions(load_story, play_lines):
    story = load_story("""
        title: Start
        when: once // at first
        subtitle: Hello
        ---
        hello
        ===
        title: Start
        when: visited("Start.Hello")
        when: $more
        ---
        {has_any_content("Start")}
        ===
    """)
    assert [play_lines(story), play_lines(story)] == [["hello"], []]
    story.variables["more"] = True
    assert play_lines(story) == ["True"]


def test_enums_and_smart_variables_are_evaluated(play_lines):
    script = """
        <<enum Food>>
            <<case Pie = "pie">>
            <<case Tea = "tea">>
        <<endenum>>
        <<enum Drink>>
            <<case Tea>>
        <<endenum>>
        <<declare $meal = .Tea as Food>>
        <<declare $thirsty = $meal != .Tea>>
        {$meal} {$thirsty}
        <<set $meal = .Pie>>
        {$meal} {$thirsty} {number(Drink.Tea)}
    """
    assert play_lines(script) == ["tea False", "pie True 0"]


@pytest.mark.parametrize("keyword", ["jump", "detour"])
def test_endless_jumps_report_node(play_lines, keyword):
    with pytest.raises(RunawayError, match="node Circle"):
        play_lines(f"title: Circle\n---\n<<{keyword} Circle>>\n===", node="Circle")


def test_unbounded_growth_and_recursion_are_errors(play_lines):
    with pytest.raises(YarnError, match="at most 1,000,000 characters"):
        play_lines('<<set $s += $s + "x">>\n<<jump Start>>')
    with pytest.raises(YarnError, match="depends on itself"):
        play_lines('title: Start\nwhen: has_any_content("Start")\n---\nHi\n===')


def test_subtitle_plays_group_member_without_its_condition(load_story, play_lines):
    story = load_story("""
        title: Start
        ---
        <<detour Group.Member>>
        {visited_count("Group")} {visited_count("Group.Member")}
        ===
        title: Group
        subtitle: Member
        when: false
        ---
        member
        ===
    """)
    assert story.warnings == ()
    assert play_lines(story) == ["member", "0 1"]
    assert play_lines(story, node="Group.Member") == ["member"]
    assert play_lines(story, node="Group") == []
