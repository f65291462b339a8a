"""Generators of the demos' images and sounds. Run one with `python -m assets.tools.NAME`."""

from pathlib import Path

ASSETS_DIRECTORY = Path(__file__).parent.parent
