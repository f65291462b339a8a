"""Selects the recording of a line for the player's language."""

import glob
from collections.abc import Iterator
from functools import cache, partial

from t2sfsm.game.assets.loader import Assets
from t2sfsm.languages import match_language


class VoiceLocator:
    """Resolves voice names. Results are cached, as they are needed on every frame."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._list_subdirectories = cache(self._scan_subdirectories)
        self.localize = cache(self._localize_name)

    def _localize_name(self, name: str, language: str, base_language: str) -> str:
        """Return the asset name of a recording in `language`.

        For `voices/hello`, that is the first that exists of `voices/LANGUAGE/hello`,
        `voices/hello` and `voices/BASE_LANGUAGE/hello`, or else `name`. The language directory may
        be at any level of the path.
        """
        candidates = [*self._insert_language(name, language), name]
        candidates += self._insert_language(name, base_language)
        return next(filter(partial(self._assets.find_path, "sound"), candidates), name)

    def _insert_language(self, name: str, language: str) -> Iterator[str]:
        parts = name.split("/")
        for index in range(len(parts)):
            for code in match_language(language, self._list_subdirectories(*parts[:index])):
                yield "/".join([*parts[:index], code, *parts[index:]])

    def _scan_subdirectories(self, *parts: str) -> list[str]:
        pattern = "/".join([".", *map(glob.escape, parts), "*/"])
        return [path.name for path in self._assets.folder.glob(pattern, case_sensitive=False)]
