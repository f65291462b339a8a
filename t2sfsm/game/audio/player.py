"""The audio state of a game.

Everything that a state can query is computed from frame counts and file headers. The mixer only
mirrors it, so a replay has the same result with or without an audio device.
"""

from collections.abc import Iterator
from functools import cache, partial
from math import inf
from typing import Any

import pygame

from t2sfsm.game.assets import Assets
from t2sfsm.game.audio.mixer import Effects, Output, Track, start_music, start_sound
from t2sfsm.game.audio.timing import read_timing
from t2sfsm.game.audio.voices import VoiceLocator
from t2sfsm.saving import Settings
from t2sfsm.stage import Context

_MAX_PLAYED_COUNT = 1000


class Audio:
    """Plays effects, music, an ambient loop and voices. It is `context.audio`.

    A volume is from 0 to 1, and is multiplied by the player's setting. A missing sound raises
    `FileNotFoundError`, even without an audio device.
    """

    def __init__(self, assets: Assets, settings: Settings) -> None:
        self.played: list[str] = []
        """The names of the latest sounds of every kind, oldest first, for tests."""
        self.muted = False
        self.base_language = "en"
        """The language whose voices play when the player's language has no recording."""
        self._assets = assets
        self._settings = settings
        self._get_timing = cache(partial(read_timing, assets))
        self._voice_locator = VoiceLocator(assets)
        self._effects = Effects()
        start_on_channel = partial(start_sound, assets, self._effects)
        self._music = Output(partial(start_music, assets), "music_volume")
        self._ambient = Output(start_on_channel, "sound_volume")
        self._voice = Output(start_on_channel, "voice_volume")
        self._outputs = self._music, self._ambient, self._voice

    def set_clock(self, context: Context) -> None:
        """Measure time by `context.frame`. A game calls this once, when it is created."""
        self._context = context

    # Effects

    def play(self, name: str, volume: float = 1.0, *, fade: float = 0.0) -> None:
        """Play an effect, fading in over `fade` seconds."""
        self._log_played(name, is_skipped=self._context.fast_forward)
        if pygame.mixer.get_init() and not (self.muted or self._context.fast_forward):
            playback = self._effects.play_on_free_channel(
                self._assets.sound(name),
                volume * self._settings.sound_volume,
                fade_ms=round(fade * 1000),
            )
            self._effects.volumes[playback] = volume

    def stop_effects(self) -> None:
        """Stop every effect that `play` started."""
        if not self.muted:
            self._effects.stop()

    def stop_sounds(self) -> None:
        """Stop everything but the music: the effects, the voice and the ambient loop."""
        self.stop_effects()
        self.stop_voice()
        self.stop_ambient()

    # Music, the ambient loop and voices

    @property
    def music(self) -> str | None:
        """The name of the music that is playing, or None."""
        return self._get_playing_name(self._music, default_duration=inf)

    @property
    def ambient(self) -> str | None:
        """The name of the ambient loop, or None."""
        return self._get_playing_name(self._ambient)

    @property
    def voice(self) -> str | None:
        """The name of the recording that is playing, or None."""
        return self._get_playing_name(self._voice)

    def play_music(
        self, name: str, volume: float = 1.0, *, fade: float = 0.0, loop: bool = True
    ) -> None:
        """Fade the previous music out and this in, over `fade` seconds each.

        If `name` is already looping, only its volume changes. With `loop=False` it plays once,
        and restarts on every call.
        """
        track = self._music.target
        if loop and track and track.loop and track.name == name:
            start_frame = track.start_frame
        else:
            self._log_played(name)
            start_frame = self._context.frame
            if self.music not in (None, name):
                start_frame += round(fade / self._context.input.frame_duration)
        self._music.set_target(Track(name, volume, loop, start_frame), fade)

    def stop_music(self, *, fade: float = 0.0) -> None:
        """Stop the music, fading out over `fade` seconds."""
        self._music.set_target(None, fade)

    def play_ambient(self, name: str, volume: float = 1.0, *, fade: float = 0.0) -> None:
        """Loop a sound, such as rain, together with the music. It fades as `play_music` does."""
        if name != self.ambient:
            self._log_played(name)
        self._ambient.set_target(Track(name, volume), fade)

    def stop_ambient(self, *, fade: float = 0.0) -> None:
        """Stop the ambient loop, fading out over `fade` seconds."""
        self._ambient.set_target(None, fade)

    def play_voice(self, name: str, volume: float = 1.0) -> None:
        """Play a recorded line, and stop the previous one. Auto-advance waits for its end.

        For the name `voices/hello`, `voices/CODE/hello` plays if the player's language has it.
        """
        self.stop_voice()
        self._log_played(self.get_voice_file(name), is_skipped=self._context.fast_forward)
        if not self._context.fast_forward:
            self._voice.target = Track(name, volume, False, self._context.frame)
            if not self.muted:
                self._update_output(self._voice, 0)

    def stop_voice(self, name: str | None = None) -> None:
        """Stop the voice. With `name`, stop it only if `play_voice` was given that name."""
        if name is None or (self._voice.target and self._voice.target.name == name):
            self._voice.target = None
            if not self.muted:
                self._voice.stop()

    def get_voice_file(self, name: str) -> str:
        """Return the asset name of the recording `name` in the player's language."""
        return self._voice_locator.localize(name, self._settings.language, self.base_language)

    # Called by the game

    def step(self, dt: float) -> None:
        """Synchronize the mixer with the audio state, after a frame of `dt` seconds."""
        if self._ambient.track and not self._ambient.playback.is_active():
            self._ambient.stop()  # The host stopped its channel. It restarts below.
        for output in self._outputs:
            if (output.target or output.track) and not self.muted:
                self._update_output(output, dt)
        if self._effects.volumes and not self.muted:
            self._effects.update(self._settings.sound_volume)

    def get_state(self) -> dict[str, Any]:
        """Return the snapshot's audio fields. Frames have their own keys, which tools ignore."""
        music, voice, ambient = self._music.target, self._voice.target, self._ambient.target
        state: dict[str, Any] = {"music": None, "music_start": 0, "voice": None, "voice_start": 0}
        if music:
            state.update(music=(music.name, music.volume, music.loop))
            state.update(music_start=music.start_frame)
        if voice:
            state.update(voice=(voice.name, voice.volume), voice_start=voice.start_frame)
        if ambient:
            state.update(ambient=(ambient.name, ambient.volume))
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore what `get_state` returned. Format 1 has only the key `music`."""
        music, voice = state["music"], state.get("voice")
        start_frame = state.get("music_start", self._context.frame)
        self._music.set_target(music and Track._make((*music, start_frame)))
        self._voice.set_target(voice and Track._make((*voice, False, state.get("voice_start", 0))))
        self._ambient.set_target(None)
        match state.get("ambient"):
            case (str(name), int(volume) | float(volume)):
                self._ambient.set_target(Track(name, volume))

    def stop_missing_tracks(self) -> Iterator[str]:
        """Stop each track whose file does not exist, as after an update, and yield its name."""
        for output in self._outputs:
            track = self._resolve_target(output)
            if track and not self._assets.find_path("sound", track.name):
                output.target = None
                yield track.name

    def after_jump(self) -> None:
        """Stop the sounds from before a load or a rewind.

        An ambient loop continues if the restored state has it too. So does looping music through a
        rewind, which is muted, as it would stutter at every line.
        """
        self._effects.stop()
        self._voice.stop()
        if not (self.muted and self._music.track and self._music.track.loop):
            self._music.stop()

    def _update_output(self, output: Output, dt: float) -> None:
        if not pygame.mixer.get_init():
            output.track = None
            return
        track, position = self._resolve_target(output), 0.0
        if track and track != output.track:
            timing = self._get_timing(track.name)
            position = self._get_elapsed_seconds(track)
            if track.loop:
                position = timing.get_loop_position(position)
            elif position >= (timing.duration or inf):
                track = None
        output.update(track, position, getattr(self._settings, output.volume_setting), dt)

    def _resolve_target(self, output: Output) -> Track | None:
        if output is self._voice and output.target:
            return output.target._replace(name=self.get_voice_file(output.target.name))
        return output.target

    def _get_playing_name(self, output: Output, default_duration: float = 0) -> str | None:
        track = self._resolve_target(output)
        if track is None:
            return None
        if not track.loop:
            duration = self._get_timing(track.name).duration or default_duration
            if self._get_elapsed_seconds(track) >= duration:
                return None
        return track.name

    def _get_elapsed_seconds(self, track: Track) -> float:
        return (self._context.frame - track.start_frame) * self._context.input.frame_duration

    def _log_played(self, name: str, is_skipped: bool = False) -> None:
        self._assets.get_path("sound", name)  # Raises for a missing file.
        if not (self.muted or is_skipped):
            self.played.append(name)
            del self.played[:-_MAX_PLAYED_COUNT]
