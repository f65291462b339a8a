"""Generate the demos' music.

A melody is a list of bars separated by `|`. The tokens of a bar have equal durations; `-` extends
the previous note and `.` is a rest. An accompaniment pattern is one bar whose digits are indexes
into the current chord.
"""

from dataclasses import dataclass

import numpy as np

from . import ASSETS_DIRECTORY, synth
from .synth import Instrument, Wave

CHORDS = {
    "C": "C3 G3 C4 E4", "Dm": "D3 A3 D4 F4", "Em": "E3 G3 B3 E4", "F": "F2 A3 C4 F4",
    "G": "G2 G3 B3 D4", "Am": "A2 A3 C4 E4", "Bb": "Bb2 F3 Bb3 D4", "Gm": "G2 G3 Bb3 D4",
    "D": "D3 A3 D4 F#4", "E": "E2 G#3 B3 E4", "Fm": "F2 Ab3 C4 F4",
}  # fmt: skip


@dataclass(frozen=True)
class Track:
    bar_seconds: float
    chords: str
    melody: str
    melody_instrument: Instrument
    accompaniment: list[tuple[Instrument, str, float]]
    drum_pattern: str = "."
    reverb_gain: float = 0.2


TRACKS = {
    "novel/music/title": Track(
        bar_seconds=2.4,
        chords="C Em F C Dm Am F G C Em F Fm C G C C",
        melody="E5 - - G5 C6 - | B5 - - - G5 - | A5 - - G5 F5 A5 | G5 - - - E5 - |"
        "F5 - - E5 D5 F5 | E5 - C5 - A4 - | C5 - D5 - F5 E5 | D5 - - - . . |"
        "E5 - - G5 C6 - | D6 - B5 - G5 - | A5 - - C6 E6 D6 | C6 - - - Ab5 - |"
        "G5 - E5 - C5 E5 | D5 - - - B4 D5 | C5 | . . . . G4 C5",
        melody_instrument=synth.synthesize_music_box,
        accompaniment=[
            (synth.synthesize_piano, "0 1 2 3 2 1", 0.3),
            (synth.synthesize_strings, "13", 0.1),
        ],
    ),
    "novel/music/rails": Track(
        bar_seconds=1.65,
        chords="F F Bb F Gm Dm G C F Am Bb Gm F C F F Bb Bb F Dm Gm Am Bb C",
        melody="A4 - - C5 F5 - | E5 - F5 - C5 - | D5 - - C5 Bb4 D5 | C5 - - - A4 . |"
        "Bb4 - - A4 G4 Bb4 | A4 - F4 - D4 - | G4 A4 B4 - D5 - | C5 - - - . . |"
        "A4 - - C5 F5 - | G5 - E5 - C5 - | D5 - - E5 F5 D5 | Bb4 - - - G4 . |"
        "A4 - C5 - A4 F4 | G4 - - - E4 G4 | F4 | . |"
        "D5 . D5 . F5 - | D5 - - - Bb4 - | C5 . C5 . F5 - | A4 - - - . . |"
        "Bb4 - D5 - G5 - | E5 - - - C5 - | D5 - C5 - Bb4 - | G4 - - - . .",
        melody_instrument=synth.synthesize_clarinet,
        accompaniment=[
            (synth.synthesize_pluck, "0 - .", 0.8),
            (synth.synthesize_pluck, ". . 123 . 123 .", 0.22),
        ],
        drum_pattern="x x . . . .",
        reverb_gain=0.12,
    ),
    "novel/music/night": Track(
        bar_seconds=3.6,
        chords="Am F C G Am Em F F Dm Am F E",
        melody=". C5 E5 A5 | G5 - E5 - | . E5 D5 C5 | D5 | . C5 E5 A5 | B5 - G5 - |"
        "A5 - G5 E5 | C5 | . D5 F5 A5 | E5 - C5 - | A4 C5 E5 D5 | B4",
        melody_instrument=synth.synthesize_piano,
        accompaniment=[
            (synth.synthesize_piano, "0 1 2 - 3 - 2 -", 0.36),
            (synth.synthesize_strings, "02", 0.16),
        ],
        reverb_gain=0.28,
    ),
    "village/music/village": Track(
        bar_seconds=2.2,
        chords="G C G D G C D G Em C G D Em C D G",
        melody="D5 - B4 D5 G5 - D5 - | E5 G5 E5 C5 E5 - . . | D5 - B4 G4 B4 - D5 B4 | A4 - - . |"
        "D5 - B4 D5 G5 - B5 - | A5 G5 E5 C5 E5 - G5 - | F#5 - D5 - E5 F#5 A5 F#5 | G5 - - . |"
        "B4 E5 G5 E5 | G5 - - E5 C5 - . . | B4 D5 G5 D5 | F#5 - - E5 D5 - . . |"
        "E5 - G5 - B5 - A5 G5 | E5 - - . | D5 - C5 - A4 - F#4 A4 | G4 - - .",
        melody_instrument=synth.synthesize_flute,
        accompaniment=[
            (synth.synthesize_pluck, "0 . 0 .", 0.7),
            (synth.synthesize_pluck, ". 1 23 1 . 1 23 2", 0.3),
        ],
        drum_pattern=". x . x",
        reverb_gain=0.12,
    ),
    "village/music/battle": Track(
        bar_seconds=1.6,
        chords="Am Am F G Am Am F E Dm Am Dm E F G E E",
        melody="A4 . A4 C5 E5 - D5 C5 | E5 - A5 - E5 - . . | F5 . F5 E5 C5 - A4 C5 | D5 B4 G4 . |"
        "A4 . A4 C5 E5 - D5 C5 | E5 - A5 - B5 - C6 - | A5 - G5 F5 C5 - F5 - | E5 - - . |"
        "F5 - - E5 D5 - A4 - | C5 - - D5 E5 - . . | F5 - - G5 A5 - F5 - | G#5 E5 B4 . |"
        "A4 C5 F5 A5 | B4 D5 G5 B5 | G#5 - E5 - F5 E5 D5 B4 | G#4 B4 E5 .",
        melody_instrument=synth.synthesize_clarinet,
        accompaniment=[
            (synth.synthesize_pluck, "0 0 . 0 0 . 0 0", 0.7),
            (synth.synthesize_pluck, ". . 123 . . 123 . .", 0.3),
        ],
        drum_pattern="X x x x X X x x",
        reverb_gain=0.08,
    ),
}


def parse_notes(bars: list[str], bar_seconds: float) -> list[tuple[float, str, float]]:
    """Return `(start_seconds, name, length_seconds)` for each note in `bars`."""
    notes: list[tuple[float, str, float]] = []
    for bar_index, bar in enumerate(bars):
        step_seconds = bar_seconds / len(bar.split())
        for index, name in enumerate(bar.split()):
            if name == "-":
                start, previous_name, length = notes[-1]
                notes[-1] = start, previous_name, length + step_seconds
            elif name != ".":
                notes.append((bar_index * bar_seconds + index * step_seconds, name, step_seconds))
    return notes


def render_track(track: Track) -> Wave:
    chords = [CHORDS[name].split() for name in track.chords.split()]
    sounds = [
        (start, track.melody_instrument(synth.parse_frequency(name), length))
        for start, name, length in parse_notes(track.melody.split("|"), track.bar_seconds)
    ]
    for instrument, pattern, gain in track.accompaniment:
        for start, digits, length in parse_notes([pattern] * len(chords), track.bar_seconds):
            chord = chords[int((start + length / 2) / track.bar_seconds)]
            for index, digit in enumerate(digits):
                wave = instrument(synth.parse_frequency(chord[int(digit)]), length)
                sounds.append((start + index * 0.012, wave * gain))
    drum_waves = {
        "x": synth.synthesize_drum(1800, 0.08) * 0.2,
        "X": synth.synthesize_drum(110, 0.25) * 1.5,
    }
    beats = parse_notes([track.drum_pattern] * len(chords), track.bar_seconds)
    sounds += [(start, drum_waves[name]) for start, name, _ in beats]
    rng = np.random.default_rng(12)
    varied_sounds = [(start + 0.05, wave * rng.uniform(0.8, 1)) for start, wave in sounds]
    loop = synth.mix_sounds(track.bar_seconds * len(chords), *varied_sounds)
    return synth.apply_reverb(loop, 2.2, track.reverb_gain)


def main() -> None:
    for name, track in TRACKS.items():
        synth.save_ogg(ASSETS_DIRECTORY / f"{name}.ogg", render_track(track), peak=0.5)


if __name__ == "__main__":
    main()
