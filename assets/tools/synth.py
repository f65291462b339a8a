"""Instruments, a looping mixer and Ogg output. Encoding requires `oggenc`, from vorbis-tools."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 44_100
type Wave = NDArray[np.float64]
type Instrument = Callable[[float, float], Wave]
"""A function that returns a note's samples from its frequency and its length in seconds."""


def create_time_axis(seconds: float) -> Wave:
    return np.arange(round(seconds * SAMPLE_RATE), dtype=np.float64) / SAMPLE_RATE


def parse_frequency(note: str) -> float:
    """Return the frequency in hertz of `note`, such as `A4`, `F#5` or `Bb3`."""
    step = "C.D.EF.G.A.B".index(note[0]) + note.count("#") - note.count("b")
    return float(440 * 2 ** (int(note[-1]) - 4 + (step - 9) / 12))


def apply_fade(wave: Wave, attack: float = 0.003, release: float = 0.02) -> Wave:
    times = create_time_axis(len(wave) / SAMPLE_RATE)
    return wave * np.minimum(times / attack, 1) * np.minimum(times[::-1] / release, 1)


def synthesize_partials(frequency: float, seconds: float, partials: dict[float, float]) -> Wave:
    """Sum decaying sines. `partials` maps frequency ratios to gains; high ones decay faster."""
    times = create_time_axis(seconds)
    wave = np.zeros_like(times)
    for ratio, gain in partials.items():
        envelope = np.exp(-4 * times * ratio**0.6 / seconds)
        wave += gain * np.sin(2 * np.pi * frequency * ratio * times) * envelope
    return apply_fade(wave, release=seconds / 4)


def synthesize_harmonics(
    frequency: float, seconds: float, harmonics: list[float], vibrato: float = 0.003
) -> Wave:
    """Return a sustained tone. `harmonics` lists the gain of each multiple of `frequency`."""
    times = create_time_axis(seconds)
    pitch = frequency * (1 + vibrato * np.minimum(times * 2, 1) * np.sin(2 * np.pi * 5 * times))
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    wave: Wave = np.array(harmonics) @ np.sin(np.outer(np.arange(len(harmonics)) + 1, phase))
    return wave


def synthesize_noise(seconds: float, frequency: float, octaves: float = 1) -> Wave:
    """Return band-pass filtered noise centered on `frequency`, with a half-width of `octaves`."""
    white_noise = np.random.default_rng(int(frequency)).normal(size=len(create_time_axis(seconds)))
    frequencies = np.fft.rfftfreq(len(white_noise), 1 / SAMPLE_RATE)
    distance = np.log2((frequencies + 1) / frequency) / octaves
    band = np.fft.irfft(np.fft.rfft(white_noise) * np.exp(-(distance**2)), len(white_noise))
    return np.asarray(band / np.abs(band).max(), np.float64)


def synthesize_drum(frequency: float, seconds: float) -> Wave:
    envelope = np.exp(-6 * create_time_axis(seconds) / seconds)
    return apply_fade(synthesize_noise(seconds, frequency) * envelope, 0.001, 0.005)


def synthesize_music_box(frequency: float, seconds: float) -> Wave:
    return synthesize_partials(frequency, seconds + 1.6, {1: 1, 2: 0.14, 4: 0.1, 6.27: 0.025})


def synthesize_piano(frequency: float, seconds: float) -> Wave:
    return synthesize_partials(
        frequency, seconds + 1.8, {1: 1, 1.001: 0.3, 2.002: 0.42, 3.005: 0.15, 4.01: 0.06}
    )


def synthesize_pluck(frequency: float, seconds: float) -> Wave:
    return synthesize_partials(
        frequency, seconds + 0.35, {1: 1, 2: 0.55, 3: 0.28, 4: 0.12, 5: 0.06}
    )


def synthesize_clarinet(frequency: float, seconds: float) -> Wave:
    wave = synthesize_harmonics(frequency, seconds, [0.7, 0.04, 0.22, 0.02, 0.06])
    return apply_fade(wave, 0.04, 0.09)


def synthesize_flute(frequency: float, seconds: float) -> Wave:
    wave = synthesize_harmonics(frequency, seconds, [0.7, 0.16, 0.05], 0.005)
    return apply_fade(wave, 0.03, 0.07)


def synthesize_strings(frequency: float, seconds: float) -> Wave:
    voices = [
        synthesize_harmonics(frequency * detune, seconds + 0.7, [1, 0.3, 0.12])
        for detune in (0.998, 1.002)
    ]
    return apply_fade((voices[0] + voices[1] * 0.6) / 2, 0.7, 0.9)


def mix_sounds(seconds: float, *sounds: tuple[float, Wave]) -> Wave:
    """Sum `(start_seconds, wave)` pairs. Samples past `seconds` wrap, so the result can loop."""
    track = np.zeros_like(create_time_axis(seconds))
    for start, wave in sounds:
        track[(round(start * SAMPLE_RATE) + np.arange(len(wave))) % len(track)] += wave
    return track


def apply_reverb(loop: Wave, seconds: float, gain: float) -> Wave:
    """Return `loop` in stereo, circularly convolved with an impulse response of `seconds`."""
    envelope = np.exp(-6 * create_time_axis(seconds) / seconds)
    channels = []
    for frequency in (900, 901):  # distinct noise seeds, so the channels are uncorrelated
        impulse = synthesize_noise(seconds, frequency, 2.5) * envelope
        response = np.fft.rfft(impulse / np.linalg.norm(impulse), len(loop))
        channels.append(loop + gain * np.fft.irfft(np.fft.rfft(loop) * response, len(loop)))
    return np.column_stack(channels)


def save_ogg(path: Path, wave: Wave, peak: float) -> None:
    samples = (wave / np.abs(wave).max() * peak * 32767).astype("<i2")
    path.parent.mkdir(parents=True, exist_ok=True)
    raw_options = ["--raw", f"--raw-chan={wave.ndim}", f"--raw-rate={SAMPLE_RATE}"]
    command = [
        "oggenc",
        "--quiet",
        "--quality=2",
        "--serial=1",
        *raw_options,
        f"--output={path}",
        "-",
    ]
    subprocess.run(command, input=samples.tobytes(), check=True)
