"""Small stories are saved, edited at random and loaded. No assignment is skipped or repeated.

The stories are generated from a model whose statements keep their identity through an edit, so the
model knows the expected total. The scripts have no tags, and their assignments are often identical.
"""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import Actor, Game, SaveError, Scene, saveable
from t2sfsm.yarn import Presenter, Story

WORDS = """the old mill river night keeps our bread cold lantern why would you follow north gate
never saw a ferry before winter come here market bell rings twice for strangers""".split()  # noqa: SIM905
EDITS = ("insert", "remove", "reorder", "rename", "retune", "reword")


@dataclass(eq=False)
class ModelStatement:
    kind: str
    text: str = ""
    amount: int = 0
    body: list = field(default_factory=list)


def make_sentence(rng):
    return " ".join(rng.sample(WORDS, rng.randint(3, 7)))


def make_statement(rng, kind=None, depth=0):
    kind = kind or rng.choice(["line"] * 4 + ["pay"] * 2 + ["once", "menu"] * (depth < 2))
    statement = ModelStatement(kind, make_sentence(rng), rng.choice([1, 1, 5, 10]))
    if kind == "menu":
        statement.body = [make_statement(rng, "option", depth) for _ in range(rng.randint(2, 3))]
    elif kind in ("once", "option", "node"):
        extra_count = rng.randint(3, 6) if kind == "node" else rng.randint(0, 2)
        statement.body = [
            make_statement(rng, "line"),
            *(make_statement(rng, depth=depth + 1) for _ in range(extra_count)),
        ]
    return statement


def format_source(statement):
    inner = [row for child in statement.body for row in format_source(child)]
    return {
        "line": [f"Aoi: {statement.text}"],
        "pay": [f"<<set $gold += {statement.amount}>>"],
        "once": ["<<once>>", *inner, "<<endonce>>"],
        "menu": [*inner, ""],
        "option": [f"-> {statement.text}", *(f"    {row}" for row in inner)],
        "node": [f"title: {statement.text.replace(' ', '_')}", "---", *inner, "==="],
    }[statement.kind]


def list_subtree(statement):
    return [statement, *(inner for child in statement.body for inner in list_subtree(child))]


def apply_edit(rng, node, edit_kind):
    statements = list_subtree(node)
    block = rng.choice([statement for statement in statements if statement.body])
    body = block.body
    if edit_kind == "insert":
        new = make_statement(rng, "option" if block.kind == "menu" else None, 1)
        body.insert(rng.randint(0, len(body)), new)
    elif edit_kind == "remove" and body[1:]:
        body.pop(rng.randrange(len(body)))
    elif edit_kind == "reorder" and body[1:]:
        index = rng.randrange(len(body) - 1)
        body[index : index + 2] = body[index + 1], body[index]
    elif edit_kind == "rename":
        node.text = make_sentence(rng)
    elif edit_kind == "retune":
        rng.choice([item for item in statements if item.kind == "pay"] or statements).amount += 20
    elif edit_kind == "reword":
        statement = rng.choice(
            [item for item in statements if item.kind in ("line", "option")] or [block]
        )
        words = statement.text.split()
        words[rng.randrange(len(words))] = rng.choice(WORDS)
        statement.text = " ".join(words) if rng.random() < 0.7 else make_sentence(rng)


def list_executed(statement, used_once, taken_path=()):
    """Return the statements that run, by the branches in `taken_path` or else the first options."""
    if statement.kind == "once" and statement in used_once and statement not in taken_path:
        return []
    body = statement.body
    if statement.kind == "menu":
        body = [option for option in body if option in taken_path] or body[:1]
    return [
        statement,
        *(inner for child in body for inner in list_executed(child, used_once, taken_path)),
    ]


def sum_rewards(statements):
    return sum(statement.amount for statement in statements if statement.kind == "pay")


@saveable
@dataclass
class DelayedReply:
    reply: int | None = None
    has_suspended: bool = False

    def update(self, context, machine):
        if self.has_suspended:
            return machine.reply(self.reply)
        self.has_suspended = True
        machine.reserve_suspend(self)


class FirstOptionPresenter(Presenter):
    """A line, or a menu with its prompt, takes one frame."""

    def line(self, line, context):
        return DelayedReply()

    def options(self, prompt, options, context):
        return DelayedReply(0)


class GameVersion:
    def __init__(self, node, path):
        title = node.text.replace(" ", "_")
        start = ["title: Start", "---", "<<declare $gold = 0>>", f"<<detour {title}>>", "==="]
        path.write_text("\n".join([*start, *format_source(node), ""]))
        self.story, self.actor = Story.load(path, presenter=FirstOptionPresenter()), Actor()
        self.game = Game(Scene(self.actor), size=(8, 8), seed=1)
        self.actor.machine.push(self.story.play())

    def play_to_end(self):
        """Play to the end, and return the gold gained."""
        gold = self.story.variables["gold"]
        while not self.actor.machine.is_idle():
            self.game.step([])
        return self.story.variables["gold"] - gold


def list_suspension_points(node):
    """Return the statements that suspend. A line just before a menu is shown with it."""
    pairs = (
        pair for item in list_subtree(node) for pair in zip(item.body, item.body[1:], strict=False)
    )
    prompts = {line for line, menu in pairs if menu.kind == "menu" and line.kind == "line"}
    return [
        item
        for item in list_executed(node, ())
        if item.kind in ("line", "menu") and item not in prompts
    ]


def run_edit_trial(seed, path):
    """Return the kind of edit and the outcome of the load."""
    rng = Random(seed)
    node, edit_kind = make_statement(rng, "node"), rng.choice(EDITS)
    old, played, suspension_points = (
        GameVersion(node, path),
        list_executed(node, ()),
        list_suspension_points(node),
    )
    saved_statement = rng.choice(suspension_points)
    for _ in range(suspension_points.index(saved_statement) + 1):
        old.game.step([])
    executed = played[: played.index(saved_statement) + 1]
    saved_gold = sum_rewards(executed)
    assert old.story.variables["gold"] == saved_gold
    saved, old_statements = old.game.snapshot(), list_subtree(node)
    taken_path = [
        statement for statement in old_statements if saved_statement in list_subtree(statement)
    ] + saved_statement.body[:1]
    apply_edit(rng, node, edit_kind)
    new = GameVersion(node, path)
    try:
        new.game.restore(saved)
    except SaveError:
        assert new.story.variables["gold"] == 0
        return edit_kind, "refused"
    assert new.story.variables["gold"] == saved_gold
    gained = new.play_to_end()
    if saved_statement not in list_subtree(node):  # the removed line was paired with a similar one
        assert gained <= sum_rewards(item for item in list_subtree(node) if item not in executed)
        return edit_kind, "loaded"
    # If the option on screen was removed or rewritten, the menu is offered again.
    for taken in (taken_path, taken_path[: len(taken_path) - bool(saved_statement.body)]):
        run = list_executed(node, executed, taken)
        remaining = run[run.index(saved_statement) + 1 :]
        pending = [
            item for item in run if item not in executed and (item in remaining or item in played)
        ]
        if gained == sum_rewards(pending):
            break
    assert gained == sum_rewards(pending)
    new.actor.machine.push(new.story.play())
    assert new.play_to_end() == sum_rewards(list_executed(node, {*executed, *remaining}))
    return edit_kind, "loaded"


def test_edited_story_runs_each_assignment_once_or_is_rejected(tmp_path):
    outcomes = Counter()

    @settings(max_examples=80, derandomize=True, deadline=None, database=None)
    @given(st.integers(0, 2**32))
    def run_trial(seed):
        outcomes[run_edit_trial(seed, tmp_path / "story.yarn")[1]] += 1

    run_trial()
    assert outcomes["loaded"] >= 0.9 * outcomes.total()
