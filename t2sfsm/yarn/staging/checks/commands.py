"""Checks a script's commands, function calls and jumps."""

from collections.abc import Iterator, Sequence
from typing import Any

from t2sfsm.files import fold_filename
from t2sfsm.game import Assets
from t2sfsm.yarn.command_sites import CommandSite
from t2sfsm.yarn.compiler.functions import SIGNATURES
from t2sfsm.yarn.compiler.parser.statements import KEYWORDS
from t2sfsm.yarn.compiler.tree import Jump, get_constant
from t2sfsm.yarn.errors import Diagnostic, Report, suggest_name
from t2sfsm.yarn.runtime.bindings import Binding, BindingError
from t2sfsm.yarn.staging.checks.assets import AssetChecker, capture_error
from t2sfsm.yarn.staging.player.name_entry import ask_name, validate_name_arguments
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage import commands
from t2sfsm.yarn.staging.stage.colors import parse_color
from t2sfsm.yarn.story import Story

_COMPUTED_ARGUMENT = "{…}"
_PYTHON_HINT = " To add one, name a Python file as `commands` in novel.toml."
_RENPY_EQUIVALENTS = frozendict(
    show="enter", hide="leave", scene="background", pause="wait", play="music or sound"
)


def check_commands(
    novel: NovelSource, assets: Assets, check_asset: AssetChecker
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each invalid command, function call and jump."""
    story = novel.story
    for command in story.written_commands:
        message = capture_error(_validate_command, story, command, assets, check_asset)
        if message:
            yield command.diagnostic(message)
    yield from _check_enter_commands(story)
    yield from _check_calls(story)
    yield from _check_jumps(story)
    message = story.describe_missing_node("Start")
    if novel.config_path and message:
        yield story.program.nodes[0].source_line.make_diagnostic(
            0, f"A novel begins at Start. {message}"
        )


def _validate_command(
    story: Story, command: CommandSite, assets: Assets, check_asset: AssetChecker
) -> None:
    if command.name is None:
        return
    binding, arguments = story.commands.get(command.name), command.arguments
    if binding is None:
        hint = suggest_name(command.name, [*story.commands, *KEYWORDS, "stop"]) or _PYTHON_HINT
        if command.name in _RENPY_EQUIVALENTS:
            hint = f" Did you mean {_RENPY_EQUIVALENTS[command.name]}?"
        raise ValueError(f"There is no command {command.name}.{hint}")
    try:
        _validate_arguments(binding, arguments)
    except BindingError as error:
        raise ValueError(error.format_message(f"<<{command.name}>>")) from None
    function = commands.get_command_function(story, command.name)
    first_argument = next(iter(arguments), None) or ""
    is_hex_background = function is commands.background and first_argument.startswith("#")
    if first_argument and (function is commands.flash or is_hex_background):
        parse_color(first_argument)
    if function is commands.background and commands.is_background_color(assets, first_argument):
        return
    if function is ask_name and None not in arguments:
        bound_arguments: list[Any] = binding.bind_arguments([*map(str, arguments)], None)[0]
        validate_name_arguments(story, *bound_arguments[1:])
    asset = commands.get_required_asset(function, arguments)
    message = asset and check_asset(*asset)
    if message:
        raise ValueError(message)


def _validate_arguments(binding: Binding, arguments: Sequence[str | None]) -> None:
    """Raise `BindingError` for invalid arguments. Computed values and actors are only counted."""
    signature = binding.get_signature()
    parameter_count, count = len(signature.parameter_types), len(arguments)
    has_too_many = count > parameter_count and not signature.is_variadic
    if has_too_many or count < parameter_count - signature.optional_count:
        raise BindingError(f"{count} is the wrong number of arguments. {binding.format_usage()}")
    try:
        binding.bind_arguments(
            [_COMPUTED_ARGUMENT if item is None else item for item in arguments], None
        )
    except BindingError as error:
        if _COMPUTED_ARGUMENT not in str(error) and "the scene has no actor" not in str(error):
            raise


def _check_calls(story: Story) -> Iterator[Diagnostic]:
    for call in story.program.calls:
        if call.name in SIGNATURES:
            continue
        if call.name not in story.functions:
            hint = suggest_name(call.name, [*story.functions, *SIGNATURES]) or _PYTHON_HINT
            yield call.source_line.make_diagnostic(
                call.offset, f"There is no function {call.name}.{hint}"
            )
            continue
        try:
            _validate_arguments(story.functions[call.name], [None] * len(call.operands))
        except BindingError as error:
            yield call.source_line.make_diagnostic(
                call.offset, error.format_message(f"{call.name}()")
            )


def _check_jumps(story: Story) -> Iterator[Diagnostic]:
    """Report undefined nodes. The compiler only warns, as a game may load further files."""
    report = Report()  # Its `suggest` limits the number of comparisons.
    titles = story.program.entry_points
    for statement in story.program.iterate_statements():
        if not isinstance(statement, Jump):
            continue
        target = statement.target
        title = get_constant(target)
        if isinstance(title, str) and title not in titles:
            hint = report.suggest_name(title, titles) or " Write it, or correct the name."
            message = f"There is no node {title}.{hint}"
            yield target.source_line.make_diagnostic(target.offset, message)


def _check_enter_commands(story: Story) -> Iterator[Diagnostic]:
    """Warn of a position far off the screen, and of a character with two spellings."""
    spellings: dict[str, str] = {}
    for command in story.written_commands:
        function = commands.get_command_function(story, command.name)
        name, position, enter_position, *_ = (*command.arguments, None, None, None)
        if function is commands.enter:
            position = enter_position
            spelling = name and spellings.setdefault(fold_filename(name), name)
            if spelling != name:
                message = f"{name} and {spelling} would be two characters. Write {spelling}."
                yield command.diagnostic(message, "warning")
        elif function is not commands.move:
            continue
        # Half a screen beyond either edge is allowed, for walking off the stage.
        if position and not capture_error(float, position) and abs(float(position) - 0.5) > 1:
            hint = "It is a fraction of the width, such as 0.5."
            yield command.diagnostic(
                f"The position {position} is off the screen. {hint}", "warning"
            )
