"""Audio state by game time, and the mixer's real output through SDL's `disk` driver."""

import shutil
import sys
import time
import wave
from array import array
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest

from t2sfsm import Game, Say, Scene, TextWindow
from t2sfsm.saving import Recorder
from t2sfsm.testing import Harness

SAMPLE_RATE = 22050


FLAT_AMPLITUDE = 16000


@pytest.fixture
def create_harness(tmp_path):
    """A harness factory. `flat` is constant for 2 s, and `stairs` rises by 2000 each second."""
    sounds = {"flat": [FLAT_AMPLITUDE] * 2, "stairs": range(2000, 12000, 2000)}
    for name, amplitudes in sounds.items():
        with wave.open(str(tmp_path / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes(
                b"".join((array("h", [x]) * SAMPLE_RATE).tobytes() for x in amplitudes)
            )

    def create_harness(*states):
        window = TextWindow((0, 0, 600, 100))
        window.machine.push_all(states)
        harness = Harness(Game(Scene(window), assets=tmp_path, rewind=True, seed=0))
        harness.game.settings.music_volume = harness.game.settings.sound_volume = 1
        return harness

    pygame.quit()
    yield create_harness
    pygame.quit()


@pytest.fixture
def measure_peak(create_harness, tmp_path, monkeypatch):
    """A function that returns the largest sample in 0.2 s of new mixer output."""
    if sys.platform == "win32":
        pytest.skip("On Windows, SDL lets nobody read the file that it is writing.")
    path = tmp_path / "out.raw"
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(path))
    pygame.mixer.init(SAMPLE_RATE, -16, 1, 512, allowedchanges=0)

    def measure_peak():
        start = path.stat().st_size + 8192  # past what the file's buffer may hold
        deadline = time.monotonic() + 20
        while path.stat().st_size < start + 8192:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return max(array("h", path.read_bytes()[start : start + 8192]))

    return measure_peak


@pytest.mark.parametrize("volume", [0, 0.25])
def test_faded_effect_applies_volume_setting(create_harness, measure_peak, volume):
    game = create_harness().game
    game.settings.sound_volume = volume
    game.audio.play("flat", fade=0.1)
    assert measure_peak() == pytest.approx(FLAT_AMPLITUDE * volume, rel=0.05)


def test_effects_stop_on_request_load_and_rewind(create_harness, measure_peak):
    harness = create_harness()
    game = harness.game
    harness.step(2)
    snapshot = game.snapshot()
    for stop in (
        game.audio.stop_effects,
        lambda: game.history.go_to(1),
        lambda: game.restore(snapshot),
    ):
        game.audio.play("flat")
        assert pygame.mixer.get_busy()
        stop()
        assert measure_peak() == 0


def test_load_resumes_music_position(create_harness, measure_peak):
    first, second = create_harness(), create_harness()
    first.game.audio.play_music("stairs")
    first.step(7 * 60 + 3)  # one whole loop, and into the third second
    second.game.restore(first.game.snapshot())
    second.step()
    assert measure_peak() == pytest.approx(6000, rel=0.05)


def test_load_does_not_restart_finished_jingle(create_harness, measure_peak):
    harness = create_harness()
    harness.game.audio.play_music("flat", loop=False)
    harness.step(119)
    assert harness.game.audio.music == "flat"
    harness.step(2)
    harness.game.restore(harness.game.snapshot())
    harness.step()
    assert (harness.game.audio.music, measure_peak()) == (None, 0)


def test_voice_has_own_volume_and_is_not_evicted_by_effects(create_harness, measure_peak):
    harness = create_harness()
    game = harness.game
    game.settings.voice_volume = 0.5
    game.audio.play_voice("stairs")
    game.audio.play_voice("flat")
    for _ in range(20):
        game.audio.play("flat", 0)
    assert measure_peak() == pytest.approx(FLAT_AMPLITUDE / 2, rel=0.05)
    game.audio.stop_voice()
    assert measure_peak() == 0


def test_load_resumes_voice_position(create_harness, measure_peak):
    harness = create_harness(Say("Hi", voice="stairs"))
    harness.step(3 * 60 + 3)
    harness.game.restore(harness.game.snapshot())
    harness.step()
    assert measure_peak() == pytest.approx(8000, rel=0.05)


def test_auto_advance_waits_for_voice_with_or_without_mixer(create_harness):
    def create_dialogue():
        return create_harness(Say("Hi", voice="flat"), Say("Next"))

    harness = create_dialogue()
    harness.game.settings.auto = True
    recorder = Recorder(harness.game, check_every=40)
    assert harness.run_until(lambda: len(harness.transcript) == 2) == 121
    pygame.mixer.init()
    recorder.stop().play(create_dialogue().game)


def test_confirm_stops_voice(create_harness):
    harness = create_harness(Say("Hi", voice="flat"))
    harness.step(5)
    assert harness.game.audio.voice == "flat"
    harness.press("confirm")
    assert harness.game.audio.voice is None


def test_fast_forward_skips_effects_and_voices_but_sets_music(create_harness):
    game = create_harness().game
    game.context.fast_forward = True
    game.audio.play("flat")
    game.audio.play_voice("flat")
    game.audio.play_music("stairs")
    assert (game.audio.played, game.audio.voice) == (["stairs"], None)


def test_audio_without_device_logs_names(create_harness):
    harness = create_harness()
    audio = harness.game.audio
    audio.play("flat")
    audio.play_music("stairs")
    audio.play_music("stairs")
    harness.step(2)
    assert (audio.played, audio.music) == (["flat", "stairs"], "stairs")


def test_music_fades_out_then_in(create_harness):
    pygame.mixer.init()
    harness, volumes = create_harness(), []
    harness.game.audio.play_music("flat")
    harness.step()
    harness.game.audio.play_music("stairs", volume=0.5, fade=1)
    for _ in range(4):
        harness.step(30)
        volumes.append(pygame.mixer.music.get_volume())
    assert volumes == pytest.approx([0.5, 0, 0.25, 0.5], abs=0.03)
    harness.game.audio.stop_music()
    harness.step()
    assert not pygame.mixer.music.get_busy()


def test_effects_reuse_channels_and_play_after_pygame_quit(create_harness):
    game = create_harness().game
    for _ in range(2):
        pygame.mixer.init()
        for _ in range(20):
            game.audio.play("flat", volume=0.5)
        assert pygame.Channel(0).get_volume() == pytest.approx(0.5, abs=0.01)
        pygame.quit()


def test_audio_leaves_reserved_channels_to_host(create_harness):
    pygame.mixer.init()
    pygame.mixer.set_reserved(2)
    harness = create_harness()
    audio = harness.game.audio
    host_sound = pygame.Sound(buffer=bytes(400))
    pygame.Channel(0).play(host_sound, -1)
    for _ in range(20):
        audio.play("flat")
    audio.play_voice("flat")
    audio.play_ambient("flat")
    harness.step()
    assert pygame.Channel(0).get_sound() is host_sound
    assert not pygame.Channel(1).get_busy()
    pygame.mixer.set_reserved(0)


def test_ambient_loop_fades_and_mixes_with_music(create_harness, measure_peak):
    harness = create_harness()
    audio = harness.game.audio
    audio.play_music("flat", 0.25)
    audio.play_ambient("flat", 0.5, fade=1)
    harness.step(30)
    for _ in range(20):
        audio.play("flat", 0)
    assert measure_peak() == pytest.approx(FLAT_AMPLITUDE * 0.5, rel=0.05)
    audio.stop_ambient()
    harness.step()
    assert measure_peak() == pytest.approx(FLAT_AMPLITUDE * 0.25, rel=0.05)


def test_ambient_loop_follows_load_and_rewind(create_harness):
    pygame.mixer.init()
    harness = create_harness()
    game = harness.game
    harness.step(2)
    game.audio.play_ambient("flat")
    game.history.checkpoint()
    harness.step(2)
    snapshot = game.snapshot()
    game.history.go_to(1)
    harness.step()
    assert (game.audio.ambient, pygame.mixer.get_busy()) == (None, False)
    game.restore(snapshot)
    harness.step()
    assert (game.audio.ambient, pygame.mixer.get_busy()) == ("flat", True)
    game.restore(snapshot)
    assert pygame.mixer.get_busy()
    pygame.mixer.stop()
    harness.step()
    assert pygame.mixer.get_busy()


def test_voice_rejects_absolute_name(create_harness):
    with pytest.raises(ValueError, match="outside"):
        create_harness().game.audio.play_voice("/voices/a")


@pytest.mark.parametrize(
    ("language", "name", "expected"),
    [
        ("ja", "voices/a", "voices/ja/a"),
        ("pt-BR", "voices/a", "voices/pt/a"),
        ("de", "voices/a", "voices/a"),
        ("", "voices/a", "voices/a"),
        ("ja", "voices/act1/b", "voices/ja/act1/b"),
        ("pt-BR", "voices/x[1]/d", "voices/x[1]/pt/d"),
        ("pt", "voices/c", "voices/en/c"),
    ],
)
def test_voice_follows_language_of_loading_player(
    create_harness, tmp_path, language, name, expected
):
    for file_name in ("a", "ja/a", "pt/a", "act1/b", "ja/act1/b", "en/c", "x[1]/pt/d", "x[1]/d"):
        path = tmp_path / "voices" / f"{file_name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "flat.wav", path)
    first, second = create_harness().game, create_harness().game
    first.settings.language, second.settings.language = "ja", language
    first.audio.play_voice(name)
    second.restore(first.snapshot())
    assert second.audio.voice == expected


@pytest.mark.parametrize(
    ("tags", "expected_seconds"),
    [
        ({"loopstart": "22050", "looplength": "22050"}, 1.5),
        ({"loop_start": "0:03", "loop_end": "00:00:06.0"}, 5.5),
        ({"loopstart": "22050"}, 1.2),
        ({"loopstart": "0", "loopend": "9999999"}, 1.2),
        ({"loopstart": "soon", "looplength": "22050"}, 1.2),
    ],
)
def test_load_seeks_within_loop_points(
    create_harness, tmp_path, monkeypatch, tags, expected_seconds
):
    shutil.copy(Path(pygame.__file__).parent / "examples/data/house_lo.ogg", tmp_path)
    header = SimpleNamespace(duration=7.3, samplerate=22050, other={k: [tags[k]] for k in tags})
    monkeypatch.setattr("tinytag.TinyTag.get", lambda path: header)
    positions = []
    monkeypatch.setattr(pygame.mixer.music, "set_pos", positions.append)
    pygame.mixer.init()
    harness = create_harness()
    harness.game.audio.play_music("house_lo.ogg")
    harness.step(510)
    harness.game.restore(harness.game.snapshot())
    harness.step()
    assert positions == [pytest.approx(expected_seconds, abs=0.05)]
