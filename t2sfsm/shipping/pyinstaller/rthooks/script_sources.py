"""Runs first in a PyInstaller build, so that `@script` and saves read the bundled sources.

The build's code objects have relative file names, which `linecache` would otherwise resolve
against the working directory.
"""


def _cache_sources() -> None:  # A function, because this file runs in the namespace of `__main__`.
    import linecache
    import sys
    from pathlib import Path

    bundle_directory = Path(vars(sys)["_MEIPASS"])
    for path in bundle_directory.rglob("*.py*"):
        if path.suffix in (".py", ".pyw"):
            name = str(path.relative_to(bundle_directory))
            lines = linecache.getlines(str(path))
            # `linecache` never revalidates an entry whose modification time is None.
            linecache.cache[name] = 0, None, lines, name


_cache_sources()
del _cache_sources
