"""Snapshots, slots, settings, replays and rewind.

`__all__` is the public API. The names imported as `x as x` are for the library's other packages.
"""

from t2sfsm.saving.codec.compare import first_difference, iter_differences
from t2sfsm.saving.codec.envelope import get_format_version as get_format_version
from t2sfsm.saving.codec.kinds.pixels import compute_image_digest as compute_image_digest
from t2sfsm.saving.history.digest import timeless_digest
from t2sfsm.saving.history.player_state import apply_player_state as apply_player_state
from t2sfsm.saving.history.player_state import capture_player_state as capture_player_state
from t2sfsm.saving.history.player_state import is_press as is_press
from t2sfsm.saving.history.protocols import Watcher
from t2sfsm.saving.history.recent_lines import RecentLines as RecentLines
from t2sfsm.saving.history.replay import Recorder, Replay, ReplayError
from t2sfsm.saving.history.rewind import Bookmark, History
from t2sfsm.saving.snapshots import Snapshots as Snapshots
from t2sfsm.saving.storage.executor import deferred_submissions as deferred_submissions
from t2sfsm.saving.storage.executor import has_pending_writes as has_pending_writes
from t2sfsm.saving.storage.executor import submit_write as submit_write
from t2sfsm.saving.storage.executor import wait_for_writes as wait_for_writes
from t2sfsm.saving.storage.pending import PendingSnapshot as PendingSnapshot
from t2sfsm.saving.storage.save_directory import SaveFolder as SaveFolder
from t2sfsm.saving.storage.save_directory import default_folder as default_folder
from t2sfsm.saving.storage.settings import Settings
from t2sfsm.saving.storage.slots import SavedLine as SavedLine
from t2sfsm.saving.storage.slots import Slot, Slots
from t2sfsm.saving.storage.slots import get_rotation_names as get_rotation_names
from t2sfsm.saving.storage.thumbnail import create_thumbnail as create_thumbnail
from t2sfsm.saving.updates.checks import ContentChanged

__all__ = [
    "Bookmark",
    "ContentChanged",
    "History",
    "Recorder",
    "Replay",
    "ReplayError",
    "Settings",
    "Slot",
    "Slots",
    "Watcher",
    "first_difference",
    "iter_differences",
    "timeless_digest",
]
