"""Reads a snapshot of any format."""

from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.manifest import Manifest
from t2sfsm.saving.codec.blocks import read_blocks
from t2sfsm.saving.codec.envelope import decode_envelope, get_format_version
from t2sfsm.saving.formats.format_1 import convert_format_1
from t2sfsm.saving.formats.format_2 import convert_format_2
from t2sfsm.saving.formats.saved_game import SavedGame


class SnapshotReader:
    """A snapshot whose envelope is valid."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._body = decode_envelope("snapshot", data)

    @property
    def modules(self) -> list[str]:
        """The user modules that the saving process had imported, which may now be lazy."""
        startup_modules = self._body.get("manifest", {}).get("module_names", {}).values()
        return [*startup_modules, *self._body.get("modules", ())]

    @property
    def cached_results(self) -> list[str]:
        """The cached functions that were first called after start-up."""
        return list(self._body.get("cached_results", ()))

    @property
    def playthrough(self) -> bytes:
        """The snapshot taken before `start` was called, or empty bytes if there is none."""
        return str(self._body.get("playthrough", "")).encode()

    def read(self, baseline: Baseline) -> SavedGame:
        """Return the contents in the current format. An old format is completed from `baseline`."""
        body, version = self._body, get_format_version(self.data)
        blocks = read_blocks(body, len(self.data))
        if version == 1:
            return convert_format_1(body, blocks, baseline)
        if version == 2:
            return convert_format_2(body, blocks, baseline)
        return SavedGame.from_body(body, blocks, Manifest.from_json(body["manifest"]))
