"""The stage commands. A script calls each public function here as `<<name arguments>>`."""

from collections.abc import Sequence
from inspect import unwrap
from typing import Any, Literal

from t2sfsm import states
from t2sfsm.game import Assets, Context
from t2sfsm.machine import State
from t2sfsm.registry import saveable
from t2sfsm.states import Call, Race, Tween, tweenable
from t2sfsm.yarn.staging.stage.actor import Background, Portrait, Stage
from t2sfsm.yarn.staging.stage.colors import is_color, parse_color
from t2sfsm.yarn.story import Story

# Not a `type` statement: the argument converter reads this annotation.
Position = Literal["left", "center", "right"] | float

_NAMED_POSITIONS = frozendict(left=0.22, center=0.5, right=0.78)
tweenable(Portrait)


def add_stage_commands(story: Story) -> None:
    """Register the stage commands, which need a `Stage` in the scene.

    Args:
        story: The story to extend. A command that it already has is not replaced.
    """
    for command in _COMMANDS:
        if command.__name__ not in story.commands:
            story.command(command)


def background(context: Context, name: str, seconds: float = 0.7) -> State:
    if is_background_color(context.game.assets, name):
        return _cross_fade(context, parse_color(name), seconds)
    return _cross_fade(context, f"backgrounds/{name}", seconds)


def picture(context: Context, name: str, seconds: float = 0.7) -> State:
    fade = _cross_fade(context, f"pictures/{name}", seconds)
    return _remove_portraits(context, fade.seconds, fade)


def enter(context: Context, who: str, expression: str, position: Position = "center") -> State:
    stage = get_stage(context)
    _, height = context.game.assets.read_image_size(f"{who}/{expression}")
    stage.max_portrait_height = max(stage.max_portrait_height, height)
    portrait = Portrait(f"{who}/{expression}", _resolve_position(position))
    if who in stage.portraits:
        portrait.opacity = stage.portraits.pop(who).opacity
    stage.portraits[who] = portrait
    _clear_highlight(stage)
    return _animate(portrait, "opacity", portrait.opacity, 1, 0.3)


def face(context: Context, who: str, expression: str) -> State | None:
    portrait = _find_portrait(context, who)
    if portrait is None:
        return enter(context, who, expression)
    context.game.assets.read_image_size(f"{who}/{expression}")  # It raises at the command's line.
    portrait.image = f"{who}/{expression}"
    return None


def move(context: Context, who: str, position: Position, seconds: float = 0.5) -> State | None:
    portrait = _find_portrait(context, who)
    if portrait is None:
        return None
    return _animate(portrait, "x", portrait.x, _resolve_position(position), seconds)


def leave(context: Context, who: str) -> State | None:
    portrait, stage = _find_portrait(context, who), get_stage(context)
    if portrait is None:
        return None
    _clear_highlight(stage)
    return states.Sequence(_animate(portrait, "opacity", 1, 0, 0.2), Call(stage.portraits.pop, who))


def clear(context: Context) -> State | None:
    if not get_stage(context).portraits:
        return None
    return _remove_portraits(context, 0.3)


def fade_out(context: Context, seconds: float = 0.8) -> State:
    stage = get_stage(context)
    return _animate(stage, "darkness", stage.darkness, 1, seconds)


def fade_in(context: Context, seconds: float = 0.8) -> State:
    return _animate(get_stage(context), "darkness", 1, 0, seconds)


def shake(context: Context, seconds: float = 0.6) -> State:
    return _animate(get_stage(context), "tremor", 1, 0, seconds)


def flash(context: Context, color: str = "white", seconds: float = 0.4) -> State:
    stage = get_stage(context)
    stage.flash_color = parse_color(color).hex
    return _animate(stage, "flash_opacity", 1, 0, seconds)


def music(context: Context, name: str, seconds: float = 1.0) -> None:
    context.audio.play_music(f"music/{name}", fade=seconds)


def stop_music(context: Context, seconds: float = 1.0) -> None:
    context.audio.stop_music(fade=seconds)


def ambient(context: Context, name: str, seconds: float = 1.0) -> None:
    context.audio.play_ambient(f"sounds/{name}", fade=seconds)


def stop_ambient(context: Context, seconds: float = 1.0) -> None:
    context.audio.stop_ambient(fade=seconds)


def sound(context: Context, name: str) -> None:
    context.audio.play(f"sounds/{name}")


def stop_sound(context: Context) -> None:
    context.audio.stop_effects()


# They are saveable so that a load can register them with a story that was opened at runtime.
_COMMANDS: list[Any] = [
    *map(saveable, (background, picture, enter, face, move, leave, clear)),
    *map(saveable, (fade_out, fade_in, shake, flash)),
    *map(saveable, (music, stop_music, ambient, stop_ambient, sound, stop_sound)),
]
_ASSET_PATTERNS: frozendict[object, tuple[str, str]] = frozendict(
    {
        background: ("image", "backgrounds/{}"),
        picture: ("image", "pictures/{}"),
        enter: ("image", "{}/{}"),
        face: ("image", "{}/{}"),
        music: ("sound", "music/{}"),
        ambient: ("sound", "sounds/{}"),
        sound: ("sound", "sounds/{}"),
    }
)


def get_command_function(story: Story, name: str | None) -> object:
    """Return the undecorated function that `story` has for the command `name`, or None."""
    binding = story.commands.get(name or "")
    return binding and unwrap(binding.function)


def get_required_asset(function: object, arguments: Sequence[str | None]) -> tuple[str, str] | None:
    """Return the kind and name of the asset that a command loads, if constant `arguments` tell."""
    if function not in _ASSET_PATTERNS:
        return None
    kind, pattern = _ASSET_PATTERNS[function]
    name_parts = arguments[: pattern.count("{}")]
    if len(name_parts) < pattern.count("{}") or None in name_parts:
        return None
    return kind, pattern.format(*name_parts)


def is_background_color(assets: Assets, name: str) -> bool:
    """Return whether `<<background name>>` shows a colour. An image takes precedence."""
    return is_color(name) and assets.find_path("image", f"backgrounds/{name}") is None


def get_stage(context: Context) -> Stage:
    """Return the stage of the current scene, or raise `ValueError`."""
    stage = context.scene.find("stage")
    if not isinstance(stage, Stage):
        raise ValueError(f"{context.scene!r} has no stage for this command. Add Stage() to it.")
    return stage


def _find_portrait(context: Context, who: str) -> Portrait | None:
    """Return a character's portrait. If it is absent, raise unless the game tolerates that."""
    portraits = get_stage(context).portraits
    if who not in portraits and not getattr(context.game, "tolerates_absent_characters", False):
        names = ", ".join(portraits) or "nobody"
        raise ValueError(f"{who} is not on the stage, which has {names}. Use <<enter>> first.")
    return portraits.get(who)


def _remove_portraits(context: Context, seconds: float, *other_tweens: Tween) -> State:
    stage = get_stage(context)
    _clear_highlight(stage)
    fades = [
        _animate(portrait, "opacity", portrait.opacity, 0, seconds)
        for portrait in stage.portraits.values()
    ]
    # A race, because one press of `confirm` completes only one of the tweens.
    return states.Sequence(Race(*other_tweens, *fades), Call(stage.portraits.clear))


def _clear_highlight(stage: Stage) -> None:
    if stage.speaker is not None:  # An assignment would add the key to every save.
        stage.speaker = None


def _cross_fade(context: Context, new_background: Background, seconds: float) -> Tween:
    stage = get_stage(context)
    if isinstance(new_background, str):
        context.game.assets.read_image_size(new_background)  # It raises at the command's line.
    stage.replace_background(new_background)
    if stage.darkness >= 1:
        seconds = 0
    return _animate(stage, "old_opacity", 1, 0, seconds)


def _animate(subject: object, attribute: str, start: float, end: float, seconds: float) -> Tween:
    """Set the attribute to `start`, and return a tween to `end` that `confirm` completes."""
    setattr(subject, attribute, start)
    return Tween(attribute, end, max(0, seconds), "in_out_sine", subject=subject, hurry=True)


def _resolve_position(position: Position) -> float:
    if isinstance(position, str):
        return _NAMED_POSITIONS[position]
    return position
