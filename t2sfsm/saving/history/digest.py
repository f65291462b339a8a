"""A snapshot digest that ignores elapsed time."""

from hashlib import blake2b

from t2sfsm.registry import find_clock_keys
from t2sfsm.saving.codec.blocks import read_blocks
from t2sfsm.saving.codec.envelope import decode_envelope, to_json

_ROOT_CLOCK_KEYS = "frame", "music_start", "voice_start"


def timeless_digest(snapshot: bytes) -> bytes:
    """Return a digest of `snapshot` that ignores the frame number and the library's own timers.

    A tool that explores a game uses it to recognize a state that it reached by another path.
    """
    blocks = read_blocks(decode_envelope("snapshot", snapshot), len(snapshot))
    root = blocks[0].values
    for key in _ROOT_CLOCK_KEYS:
        root[root.index(key) + 1] = 0
    digest = blake2b(digest_size=16)
    for block in blocks:
        keys = block.fields or []
        for key in {*find_clock_keys(keys)}.intersection(keys):
            block.values[keys.index(key) :: len(keys)] = [0] * block.count
        digest.update(to_json([block.type, keys, block.sizes, block.values]).encode())
    return digest.digest()
