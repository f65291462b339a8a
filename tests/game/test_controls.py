import pygame
import pytest
from pygame.event import Event

from t2sfsm import Actor, Game, Say, Scene, TextWindow
from t2sfsm.saving import Recorder, Replay
from t2sfsm.stage import ActionEvent


class InputProbe(Actor):
    """Records the frames in which `predicate(input)` is true."""

    def __init__(self, predicate):
        super().__init__()
        self.predicate, self.frames = predicate, []

    def update(self, context):
        if self.predicate(context.input):
            self.frames.append(context.frame)


def find_true_frames(predicate, *frames, game=None):
    game = game or Game(Scene())
    probe = game.scene.add(InputProbe(predicate))
    for events in frames:
        game.step(events)
    return probe.frames


def create_key_down(key):
    return Event(pygame.KEYDOWN, key=key)


def create_key_up(key):
    return Event(pygame.KEYUP, key=key)


def create_stick_motion(value):
    return Event(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTX, value=value)


def take_confirm(input):
    return input.take("confirm")


def is_right_held(input):
    return input.held("right")


@pytest.mark.parametrize(
    "event",
    [
        *map(create_key_down, (pygame.K_RETURN, pygame.K_SPACE, pygame.K_z)),
        Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(3, 4)),
        Event(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_A),
    ],
)
def test_take_ignores_repeated_press_events(event):
    assert find_true_frames(take_confirm, [], [event], [event], []) == [1]


def test_take_detects_tap_within_one_frame():
    tap = [create_key_down(pygame.K_z), create_key_up(pygame.K_z)]
    assert find_true_frames(take_confirm, tap, [], tap) == [0, 2]


def test_take_consumes_press_for_all_actors():
    first = InputProbe(take_confirm)
    game = Game(Scene(first))
    assert find_true_frames(take_confirm, [create_key_down(pygame.K_z)], game=game) == []
    assert first.frames == [0]


def test_held_is_true_while_any_source_is_down():
    frames = (
        [create_key_down(pygame.K_RIGHT)],
        [create_key_down(pygame.K_d)],
        [create_key_up(pygame.K_RIGHT)],
        [create_key_up(pygame.K_d)],
    )
    assert find_true_frames(is_right_held, *frames) == [0, 1, 2]


def test_focus_loss_releases_keys():
    assert find_true_frames(
        is_right_held, [create_key_down(pygame.K_RIGHT)], [Event(pygame.WINDOWFOCUSLOST)], []
    ) == [0]


def test_stick_has_hysteresis_and_is_released_on_disconnect():
    unplug = Event(pygame.CONTROLLERDEVICEREMOVED, instance_id=0)
    plug = Event(pygame.JOYDEVICEADDED, device_index=99)
    values = [[create_stick_motion(v)] for v in (14000, 20000, 14000, 0, 20000)]
    assert find_true_frames(is_right_held, *values, [unplug], [plug]) == [1, 2, 4]


def test_wheel_step_counts_once():
    wheel = [Event(pygame.MOUSEWHEEL, y=1)], [Event(pygame.MOUSEBUTTONDOWN, button=4, pos=(0, 0))]
    assert find_true_frames(lambda input: input.take("scroll_up"), *wheel) == [0]


@pytest.mark.parametrize(("fps", "expected"), [(50, [0, 20, 24, 28]), (25, [0, 10, 12, 14])])
def test_repeat_uses_game_time(fps, expected):
    frames = [[create_key_down(pygame.K_DOWN)], *[[]] * 40]
    assert (
        find_true_frames(lambda i: i.repeat("down"), *frames, game=Game(Scene(), fps=fps))[:4]
        == expected
    )


def test_bind_adds_action_and_settings_override_it():
    game = Game(Scene())
    game.bind("jump", pygame.K_j, "Mouse_Right")
    assert find_true_frames(lambda i: i.take("jump"), [create_key_down(pygame.K_j)], game=game) == [
        0
    ]
    game.settings.bindings["confirm"] = ["f1"]
    assert find_true_frames(
        take_confirm, [create_key_down(pygame.K_RETURN)], [create_key_down(pygame.K_F1)], game=game
    ) == [2]
    with pytest.raises(ValueError, match="Did you mean 'space'"):
        game.bind("jump", "spcae")


def test_input_exposes_pointer_and_raw_events():
    motion = Event(pygame.MOUSEMOTION, pos=(7, 9))
    assert find_true_frames(lambda i: i.pointer == (7, 9), [], [motion], []) == [1, 2]
    assert find_true_frames(lambda i: motion in i.events, [], [motion], []) == [1]


def get_held_actions(event, game=None):
    game = game or Game(Scene())
    game.step([event])
    return {action for action in game.controls.bindings if game.context.input.held(action)}


@pytest.mark.parametrize(
    ("typed", "scancode", "action", "source"),
    [
        ("z", pygame.KSCAN_W, "up", "w"),
        ("w", pygame.KSCAN_Z, "confirm", "z"),
        ("ц", pygame.KSCAN_W, "up", "w"),
        ("и", pygame.KSCAN_B, "backlog", "b"),
    ],
)
def test_letter_keys_bind_by_position_and_label_by_layout(typed, scancode, action, source):
    game = Game(Scene())
    assert get_held_actions(Event(pygame.KEYDOWN, key=ord(typed), scancode=scancode), game) == {
        action
    }
    assert game.controls.source_label(source) == typed.upper()
    assert game.context.input.keys.codes == (ord(source),)


def test_remapped_caps_lock_acts_as_escape():
    event = Event(pygame.KEYDOWN, key=pygame.K_ESCAPE, scancode=pygame.KSCAN_CAPSLOCK)
    assert get_held_actions(event) == {"cancel", "pause"}


def test_desktop_shortcuts_trigger_no_action():
    def create_alt_press(key):
        return Event(pygame.KEYDOWN, key=key, mod=pygame.KMOD_LALT)

    game = Game(Scene())
    assert (
        get_held_actions(create_alt_press(pygame.K_TAB))
        == get_held_actions(create_alt_press(pygame.K_SPACE))
        == set()
    )
    assert get_held_actions(create_alt_press(pygame.K_RETURN), game) == {"fullscreen"}
    assert game.settings.fullscreen
    game.step([create_key_up(pygame.K_RETURN), create_key_down(pygame.K_F11)])
    assert not game.settings.fullscreen
    assert (
        find_true_frames(
            lambda i: i.take("auto"), [Event(pygame.WINDOWFOCUSGAINED), create_key_down(9)]
        )
        == []
    )
    game.bind("strafe", "left alt")
    assert "up" in get_held_actions(create_alt_press(pygame.K_w), game)
    assert "auto" not in get_held_actions(create_alt_press(pygame.K_TAB), game)


def test_idle_pad_does_not_release_other_pad_stick():
    def create_pad_motion(number, value):
        return Event(
            pygame.CONTROLLERAXISMOTION, create_stick_motion(value).dict, instance_id=number
        )

    frames = [[create_pad_motion(0, 30000 + n), create_pad_motion(1, n)] for n in range(8)]
    assert find_true_frames(lambda i: i.repeat("right"), *frames) == [0]
    unplug = [[Event(pygame.CONTROLLERDEVICEREMOVED, instance_id=n)] for n in (1, 0)]
    assert find_true_frames(is_right_held, frames[0], *unplug) == [0, 1]


def test_bindings_accept_any_spelling_and_skip_invalid_sources(tmp_path, caplog):
    game = Game(Scene(), save_folder=tmp_path)
    game.settings.bindings.update(up=[pygame.K_k, "Left Shift", "spcae"], down=["?!"], left=None)
    game.step()
    with pytest.warns(UserWarning, match="bindings of 'left'"):
        controls = Game(Scene(), save_folder=tmp_path).controls
    assert controls.sources("up") == ["k", "lshift"]
    assert [*map(controls.label, ("up", "down", "left", "nothing"))] == ["K", "Down", "Left", ""]
    assert "Did you mean 'space'" in caplog.text


def test_rebind_swaps_with_previous_action():
    game = Game(Scene())
    game.step([ActionEvent("up"), create_key_down(pygame.K_h)])
    game.controls.rebind("backlog", game.context.input.take_any())
    assert game.context.input.take_any() is None
    assert game.controls.sources("backlog") == ["h", "pad_x"]
    assert game.controls.sources("hide") == ["b", "mouse_middle", "pad_back"]


class Jumper(Actor):
    """Can jump from `landing_frame` on, and records the time and keys of each frame."""

    def __init__(self, landing_frame):
        super().__init__()
        self.landing_frame, self.jumps, self.observations = landing_frame, [], []

    def update(self, context):
        self.observations.append((context.game.ticks, context.input.keys))
        if context.frame >= self.landing_frame and context.input.take("confirm", within=0.1):
            self.jumps.append(context.frame)


@pytest.mark.parametrize(("landing_frame", "jumps"), [(0, [0]), (6, [6]), (7, [])])
def test_buffered_press_counts_once_after_load_and_replay(landing_frame, jumps, tmp_path):
    def create_game():
        return Game(Scene(Jumper(landing_frame)), seed=0)

    game, loaded, replayed = create_game(), create_game(), create_game()
    recorder = Recorder(game)
    game.step([create_key_down(pygame.K_z)])
    game.step([create_key_up(pygame.K_z)])
    loaded.restore(game.snapshot())
    for _ in range(10):
        game.step()
        loaded.step()
    recorder.stop().save(tmp_path / "replay")
    Replay.load(tmp_path / "replay").play(replayed)
    for jumper in (instance.scene.actors[0] for instance in (game, loaded, replayed)):
        assert jumper.jumps == jumps
        assert [(t, k[pygame.K_z]) for t, k in jumper.observations[:3]] == [
            (0, 1),
            (16, 0),
            (33, 0),
        ]


def test_buffered_press_expires_when_dialogue_closes():
    window = TextWindow((0, 0, 300, 100))
    game = Game(Scene(window))
    window.machine.push(Say("Hi"))
    game.tick(1.0)
    frames = [create_key_down(pygame.K_UP)], [create_key_down(pygame.K_z)], [], []
    assert find_true_frames(lambda i: i.take("up", within=1), *frames, game=game) == []
    assert not game.modal


def test_action_event_holds_first_bound_key():
    frames = [ActionEvent("left")], [], [ActionEvent("left", False)]
    assert find_true_frames(lambda i: i.keys[pygame.K_LEFT], *frames) == [0, 1]


def test_last_device_follows_latest_input():
    game = Game(Scene())
    events = {
        "mouse": Event(pygame.MOUSEMOTION, pos=(7, 9)),
        "pad": create_stick_motion(30000),
        "keyboard": create_key_down(pygame.K_q),
    }
    for device, event in events.items():
        game.step([event])
        assert game.controls.last_device == device
