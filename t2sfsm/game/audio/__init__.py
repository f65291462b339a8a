"""Sound effects, music, the ambient loop and voices."""

from t2sfsm.game.audio.player import Audio

__all__ = ["Audio"]
