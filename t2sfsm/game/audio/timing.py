"""Reads a sound's duration and loop points from its file header."""

import re
from typing import NamedTuple

from tinytag import TinyTag, TinyTagException

from t2sfsm.game.assets.loader import Assets


class Timing(NamedTuple):
    """The duration and loop region of a sound, in seconds. An unknown duration is 0."""

    duration: float = 0
    loop_start: float = 0
    loop_end: float = 0

    def get_loop_position(self, elapsed_seconds: float) -> float:
        """Return the position in the file after `elapsed_seconds` of looped playback."""
        if elapsed_seconds < self.loop_end:
            return elapsed_seconds
        loop_duration = self.loop_end - self.loop_start
        return loop_duration and self.loop_start + (elapsed_seconds - self.loop_end) % loop_duration


def read_timing(assets: Assets, name: str) -> Timing:
    """Return the timing of a sound, with the loop tags that SDL_mixer applies to Ogg and FLAC."""
    try:
        path = assets.get_path("sound", name)
        header = TinyTag.get(path)
    except TinyTagException, OSError:  # Playing the file reports the error.
        return Timing()
    duration = header.duration or 0
    tags = {}
    if path.suffix.lower() in (".ogg", ".opus", ".flac"):
        for key, values in header.other.items():
            tags[re.sub("[_-]", "", key)] = _parse_seconds(str(values[-1]), header.samplerate or 1)
    loop_start = tags.get("loopstart", 0)
    loop_end = tags.get("loopend", loop_start + tags.get("looplength", 0))
    if 0 <= loop_start < loop_end <= duration + 1e-6:
        return Timing(duration, loop_start, loop_end)
    return Timing(duration, 0, duration)


def _parse_seconds(text: str, sample_rate: int) -> float:
    """Parse a sample count or `[HH:]MM:SS.mmm`. Other text gives -1."""
    try:
        if ":" not in text:
            return int(text) / sample_rate
        seconds = 0.0
        for field in text.split(":"):
            seconds = 60 * seconds + float(field)
        return seconds
    except ValueError:
        return -1
