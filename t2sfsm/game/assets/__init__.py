"""Images, sounds and fonts, loaded by name, and the queue that prefetches them."""

from t2sfsm.game.assets.decoding import decode_file
from t2sfsm.game.assets.loader import Assets, FontName
from t2sfsm.game.assets.locator import ASSET_SUFFIXES
from t2sfsm.game.assets.prefetch import Prefetchable, PrefetchJob

__all__ = ["ASSET_SUFFIXES", "Assets", "FontName", "PrefetchJob", "Prefetchable", "decode_file"]
