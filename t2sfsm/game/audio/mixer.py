"""Drives SDL_mixer. Game state never depends on what the mixer reports."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pygame

from t2sfsm.game.assets.decoding import decode_file
from t2sfsm.game.assets.loader import Assets

_MIN_SEEK_SECONDS = 0.1


class Track(NamedTuple):
    """The music, ambient loop or voice that should be audible."""

    name: str
    volume: float
    loop: bool = True
    start_frame: int = 0


class Playback(NamedTuple):
    """A sound that was started on a channel."""

    channel: pygame.Channel
    sound: pygame.Sound

    def is_active(self) -> bool:
        """Return whether the channel is still playing the sound."""
        return bool(pygame.mixer.get_init()) and self.channel.get_sound() is self.sound

    def set_volume(self, volume: float) -> None:
        """Set the channel's volume, unless it has been reused."""
        if self.is_active():
            self.channel.set_volume(volume)

    def stop(self) -> None:
        """Stop the channel, unless it has been reused."""
        if self.is_active():
            self.channel.stop()


class Effects:
    """The effects that are playing, and the allocation of mixer channels."""

    def __init__(self) -> None:
        self.volumes: dict[Playback, float] = {}
        """The requested volume of each effect, oldest first."""

    def play_on_free_channel(self, sound: pygame.Sound, volume: float, **options: int) -> Playback:
        """Play `sound` on an unreserved channel. If all are busy, the oldest effect is stopped."""
        # Unlike `find_channel`, `Sound.play` skips the channels that the host has reserved.
        channel = pygame.Sound(buffer=bytes(64)).play()
        if channel is None:
            channel = pygame.Channel(pygame.mixer.get_num_channels() - 1)
            for playback in filter(Playback.is_active, self.volumes):
                channel = playback.channel
                del self.volumes[playback]
                break
        # The order matters: ending a fade resets the volume, and starting one copies it.
        channel.stop()
        channel.set_volume(volume)
        channel.play(sound, **options)
        return Playback(channel, sound)

    def update(self, master_volume: float) -> None:
        """Remove the finished effects, and apply `master_volume` to the others."""
        if not master_volume:  # A fade in progress would ignore the volume.
            self.stop()
        for playback, volume in [*self.volumes.items()]:
            playback.set_volume(volume * master_volume)
            if not playback.is_active():
                del self.volumes[playback]

    def stop(self) -> None:
        """Stop every effect."""
        for playback in self.volumes:
            playback.stop()
        self.volumes.clear()


class Output:
    """Plays one track at a time, and fades between tracks. SDL's music fades would block."""

    def __init__(self, start: Callable[[Track, float], Playback], volume_setting: str) -> None:
        self.target: Track | None = None
        """The track that should be audible. Only this is game state."""
        self.track: Track | None = None
        """The track that the mixer is playing."""
        self.volume_setting = volume_setting
        self._start = start
        self._fade_seconds = self._gain = 0.0

    def set_target(self, track: Track | None, fade_seconds: float = 0) -> None:
        """Fade the current track out and `track` in, over `fade_seconds` each."""
        self.target = track
        self._fade_seconds = fade_seconds

    def update(self, target: Track | None, position: float, volume: float, dt: float) -> None:
        """Advance the fade toward `target` by `dt` seconds.

        Args:
            target: `self.target` in the player's language, or None if it has ended.
            position: The offset in seconds at which `target` should be.
            volume: The player's volume setting.
            dt: The duration of the frame.
        """
        gain_change = 1.0
        if self._fade_seconds > 0:
            gain_change = dt / self._fade_seconds
        if position < _MIN_SEEK_SECONDS or (self.track and self._fade_seconds):
            position = 0  # The track is new, or has waited for a fade.
        if self.track and (target is None or target.name != self.track.name):
            self._gain -= gain_change
            if self._gain <= 0:
                self.stop()
        if target and (self.track is None or target.name == self.track.name):
            is_same_loop = self.track and self.track.loop and target.loop
            if not is_same_loop and target != self.track:
                self.stop()
                self.playback = self._start(target, position)
            self.track = target
            self._gain = min(1.0, self._gain + gain_change)
        if self.track:
            self.playback.set_volume(self._gain * self.track.volume * volume)

    def stop(self) -> None:
        """Stop the track without a fade."""
        if self.track and pygame.mixer.get_init():
            self.playback.stop()
        self.track = None
        self._gain = 0.0


def start_music(assets: Assets, track: Track, position: float) -> Any:
    """Stream `track` silently from `position` seconds, and return `pygame.mixer.music`."""
    music = pygame.mixer.music
    decode_file("sound", assets.get_path("sound", track.name), music.load)
    music.set_volume(0)
    music.play(-1 if track.loop else 0)
    if position:
        with suppress(pygame.error):  # A format that cannot seek plays from its start.
            music.set_pos(position)
    return music


def start_sound(assets: Assets, effects: Effects, track: Track, position: float) -> Playback:
    """Play `track` silently on a channel. Unless it loops, it starts at `position` seconds."""
    if track.loop:
        return effects.play_on_free_channel(assets.sound(track.name), 0, loops=-1)
    sound = assets.read_sound(track.name)  # Not cached: a game has thousands of voices.
    if position:
        mixer_format = pygame.mixer.get_init()
        assert mixer_format is not None
        sample_rate, bit_count, channel_count = mixer_format
        frame_size = abs(bit_count) // 8 * channel_count
        samples = sound.get_raw()[round(position * sample_rate) * frame_size :]
        sound = pygame.Sound(buffer=samples or bytes(frame_size))
    return effects.play_on_free_channel(sound, 0)
