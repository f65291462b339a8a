"""Generate the demos' sound effects and typing blips."""

import numpy as np

from . import ASSETS_DIRECTORY
from .synth import (
    Wave,
    apply_fade,
    create_time_axis,
    mix_sounds,
    parse_frequency,
    save_ogg,
    synthesize_drum,
    synthesize_harmonics,
    synthesize_music_box,
    synthesize_noise,
    synthesize_partials,
)

METAL_PARTIALS = {1: 1, 1.59: 0.6, 2.14: 0.4, 2.92: 0.25}
BELL_PARTIALS = {0.5: 0.5, 1: 1, 1.003: 0.4, 1.19: 0.45, 1.5: 0.25, 2: 0.5, 2.99: 0.2, 4.1: 0.1}


def synthesize_blip(note: str, brightness: float) -> Wave:
    partials = {1.0: 1, 2: brightness, 3: brightness / 2}
    return synthesize_partials(parse_frequency(note), 0.05, partials)


def synthesize_thud(frequency: float) -> Wave:
    tone = synthesize_partials(frequency, 0.25, METAL_PARTIALS)
    return mix_sounds(0.25, (0, tone), (0, synthesize_drum(frequency * 6, 0.1)))


def synthesize_click(frequency: float) -> Wave:
    press = synthesize_drum(frequency, 0.03) * 0.6
    release = synthesize_drum(frequency * 0.7, 0.05)
    tone = synthesize_partials(frequency, 0.09, METAL_PARTIALS) * 0.3
    return mix_sounds(0.2, (0, press), (0.07, release), (0.07, tone))


def synthesize_whistle() -> Wave:
    def synthesize_chord(seconds: float) -> Wave:
        frequencies = map(parse_frequency, ("A4", "C5", "F5"))
        tones = [
            synthesize_harmonics(frequency, seconds, [1, 0.25, 0.1]) for frequency in frequencies
        ]
        wave = np.sum(tones, axis=0) + synthesize_noise(seconds, 1600)
        return apply_fade(wave, 0.06, seconds / 2)

    whistle = mix_sounds(1.4, (0, synthesize_chord(0.3)), (0.4, synthesize_chord(1)))
    return mix_sounds(2.4, (0, whistle), (0.45, whistle * 0.2), (0.9, whistle * 0.06))


def synthesize_bees() -> Wave:
    frequencies = np.random.default_rng(12).normal(220, 9, 14)
    harmonics = [1, 0.7, 0.5, 0.3, 0.2, 0.1]
    tones = [synthesize_harmonics(frequency, 2.2, harmonics, 0.02) for frequency in frequencies]
    return apply_fade(np.sum(tones, axis=0), 0.6, 1.1)


def synthesize_rain() -> Wave:
    """Return six seconds that loop seamlessly: the noise is filtered circularly, and drops wrap."""
    rng = np.random.default_rng(12)
    drops = [
        (rng.uniform(0, 6), synthesize_drum(rng.uniform(1500, 5000), 0.02) * rng.uniform(0.1, 0.5))
        for _ in range(240)
    ]
    noise = synthesize_noise(6, 2000, 1.5) + synthesize_noise(6, 400, 1.5) * 0.4
    return mix_sounds(6, (0, noise), *drops)


def synthesize_brake() -> Wave:
    squeal = synthesize_harmonics(1480, 1.3, [0.25, 0.06], 0.012)
    squeal += synthesize_noise(1.3, 2200, 0.3) * 0.5
    squeal += synthesize_noise(1.3, 140)
    squeal = apply_fade(squeal, 0.04, 0.9)
    return mix_sounds(1.5, (0, squeal), (0, synthesize_thud(70)), (1.15, synthesize_thud(85) * 0.5))


def synthesize_door() -> Wave:
    tremolo = 1 + 0.4 * np.sin(create_time_axis(0.4) * 150)
    slide = apply_fade(synthesize_noise(0.4, 420) * tremolo, 0.2, 0.05)
    latch = synthesize_click(1500) * 0.5
    return mix_sounds(0.7, (0, slide * 0.5), (0.38, synthesize_thud(110)), (0.36, latch))


def synthesize_stamp() -> Wave:
    return mix_sounds(0.6, (0, synthesize_thud(130) * 0.5), (0.3, synthesize_thud(95)))


def synthesize_hit() -> Wave:
    return mix_sounds(0.3, (0, synthesize_drum(1400, 0.12)), (0.02, synthesize_thud(120)))


def synthesize_guard() -> Wave:
    tone = synthesize_partials(820, 0.4, METAL_PARTIALS)
    return mix_sounds(0.4, (0, tone), (0, synthesize_drum(3000, 0.04)))


def synthesize_fanfare() -> Wave:
    sounds = [
        (index * 0.11, synthesize_music_box(parse_frequency(note), 0.2))
        for index, note in enumerate(("G4", "B4", "D5", "G5", "D5", "G5", "B5"))
    ]
    return mix_sounds(2.6, *sounds)


def main() -> None:
    effects = {
        "novel/sounds/voice_bram": (synthesize_blip("G3", 0.5), 0.16),
        "novel/sounds/voice_odile": (synthesize_blip("E4", 0.7), 0.13),
        "novel/sounds/voice_nika": (synthesize_blip("C5", 0.2), 0.12),
        "novel/sounds/voice_narrator": (synthesize_blip("C4", 0.1), 0.09),
        "novel/sounds/click": (synthesize_click(2600), 0.45),
        "novel/sounds/punch": (synthesize_click(1300), 0.45),
        "novel/sounds/stamp": (synthesize_stamp(), 0.55),
        "novel/sounds/whistle": (synthesize_whistle(), 0.35),
        "novel/sounds/bees": (synthesize_bees(), 0.3),
        "novel/sounds/rain": (synthesize_rain(), 0.2),
        "novel/sounds/brake": (synthesize_brake(), 0.55),
        "novel/sounds/door": (synthesize_door(), 0.4),
        "village/sounds/blip": (synthesize_blip("D5", 0.3), 0.14),
        "village/sounds/hit": (synthesize_hit(), 0.6),
        "village/sounds/guard": (synthesize_guard(), 0.45),
        "village/sounds/bell": (synthesize_partials(parse_frequency("G4"), 3, BELL_PARTIALS), 0.5),
        "village/sounds/win": (synthesize_fanfare(), 0.5),
    }
    for name, (wave, peak) in effects.items():
        save_ogg(ASSETS_DIRECTORY / f"{name}.ogg", wave, peak)


if __name__ == "__main__":
    main()
