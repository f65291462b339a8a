"""What each package exports, and that packages import only that from each other."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import t2sfsm

ROOT = Path(t2sfsm.__file__).parent
TOOLS = {"cli", "inspector", "shipping", "testing"}

EXPORTS = {
    "t2sfsm": """
        Actor Ask Background Call Context Direct Exclusive Game Guest Option Parallel
        PushDownStateMachine Race Repeat RunawayError SaveError Say Scene Sequence Signal
        Skippable SpriteActor State StateMachine Steps Story Style TextWindow Tween TypeText
        Wait WaitFor WaitPress WaitUntil get_current_game markup saveable script
    """,
    "t2sfsm.registry": """
        SaveError is_ours saveable
    """,
    "t2sfsm.machine": """
        Deferred HasBranches Observer PushDownStateMachine RunawayError State StateMachine
        describe explain
    """,
    "t2sfsm.states": """
        Background BackgroundHandle Branching Call Direct DroppedOnError Ease Exclusive Parallel
        Race Repeat Reusable Script Sequence Signal Sleeping Steps Tween UnsaveableScriptWarning
        Wait WaitFor WaitPress WaitUntil Yieldable script
    """,
    "t2sfsm.text": """
        Line Look MarkupError Page Piece Span Styled Text as_text check_markup line_markup
        markup split_speaker
    """,
    "t2sfsm.stage": """
        ActionEvent Actor Context Guest Input Scene Skippable Transition
    """,
    "t2sfsm.saving": """
        Bookmark ContentChanged History Recorder Replay ReplayError Settings Slot Slots Watcher
        first_difference iter_differences timeless_digest
    """,
    "t2sfsm.game": """
        Assets Audio AutoSave Context Controls CrossFade Fade Game Notice Overlay Popup
        SaveFolder SpriteActor UNASKED_SECONDS WORDS allow_convert default_folder
        get_current_game veil word
    """,
    "t2sfsm.dialogue": """
        Ask AskText BacklogScene Bubble Caption Choices ControlsScene INSTANT_SPEED KeyHints
        LoadScene Menu MenuScene Option PageWindow Passage PauseScene SaveScene Say
        SettingsScene Style TextWindow TitleScene TypeText View find_missing_characters
        preload translatable
    """,
    "t2sfsm.yarn": """
        Command Cursor Diagnostic Ending Line Play Presenter Story Strings YarnError
        add_format_1_script add_tags diagnose find_sources load_menu_table story_paths transcript
    """,
    "t2sfsm.yarn.staging": """
        Novel Stage add_stage_commands load_novel make_game
    """,
    "t2sfsm.inspector": """
        Inspector running_states state_name tree
    """,
    "t2sfsm.languages": """
        WORDS match_language normalize_tag read_ui_strings word
    """,
    "t2sfsm.shipping": """
        Project freeze_game freeze_novel get_hook_directories is_source_or_media
    """,
    "t2sfsm.testing": """
        Exploration Harness Trace assert_screenshot check_old_saves check_saves explore
    """,
}

IN_THE_0_1_0_MANUAL = {
    "t2sfsm": """
        Actor Ask Call Context Direct Game Option Parallel PushDownStateMachine Race Repeat
        RunawayError SaveError Say Scene Sequence Signal SpriteActor State StateMachine Story
        Style TextWindow Tween TypeText Wait WaitFor WaitPress WaitUntil markup saveable script
    """,
    "t2sfsm.machine": """
        Observer PushDownStateMachine RunawayError State StateMachine describe
    """,
    "t2sfsm.states": """
        Call Direct Parallel Race Repeat Script Sequence Signal Steps Tween Wait WaitFor
        WaitPress WaitUntil script
    """,
    "t2sfsm.stage": """
        ActionEvent Actor Context Input Scene
    """,
    "t2sfsm.game": """
        Assets Audio AutoSave CrossFade Fade Game SpriteActor WORDS veil word
    """,
    "t2sfsm.dialogue": """
        Ask AskText BacklogScene Bubble Caption KeyHints LoadScene Menu MenuScene Option
        PageWindow PauseScene SaveScene Say SettingsScene Style TextWindow TypeText preload
    """,
    "t2sfsm.yarn": """
        Command Diagnostic Line Presenter Story YarnError transcript
    """,
    "t2sfsm.yarn.staging": """
        Stage add_stage_commands
    """,
    "t2sfsm.saving": """
        ContentChanged History Recorder Replay ReplayError Settings Slot Slots first_difference
    """,
    "t2sfsm.testing": """
        Exploration Harness Trace assert_screenshot check_saves explore
    """,
    "t2sfsm.inspector": """
        Inspector tree
    """,
}


@pytest.mark.parametrize("package", EXPORTS)
def test_package_exports_expected_names(package):
    module = import_module(package)
    assert sorted(module.__all__) == EXPORTS[package].split()
    assert [name for name in module.__all__ if not hasattr(module, name)] == []


@pytest.mark.parametrize("package", IN_THE_0_1_0_MANUAL)
def test_released_names_are_exported(package):
    assert set(IN_THE_0_1_0_MANUAL[package].split()) <= set(import_module(package).__all__)


@pytest.mark.parametrize("tool", sorted(TOOLS))
def test_tool_imports_only_public_names(tool):
    private = [
        f"{path.name}: {node.module}.{alias.name}"
        for path in (ROOT / tool).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "t2sfsm"
        if not node.module.startswith(f"t2sfsm.{tool}")
        for alias in node.names
        if alias.name not in EXPORTS.get(node.module, "").split()
        if f"{node.module}.{alias.name}" not in EXPORTS
    ]
    assert private == []


def test_mypy_accepts_context_in_isinstance(tmp_path, monkeypatch):
    assert t2sfsm.Context is import_module("t2sfsm.game").Context
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(ROOT.parent))
    monkeypatch.chdir(tmp_path)
    program = """
from t2sfsm import Context, Scene, StateMachine

class Level(Scene):
    def update(self, context: Context, machine: StateMachine) -> None:
        super().update(context, machine)

def frame(context: object) -> str:
    assert isinstance(context, Context)
    return context.game.frame
"""
    report, _, _ = mypy.run(["--strict", "--follow-imports=silent", "-c", program])
    (error,) = [line for line in report.splitlines() if ": error:" in line]
    assert 'got "int", expected "str"' in error
