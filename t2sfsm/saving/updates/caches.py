"""Loads the results of cached functions that have parameters."""

from contextlib import suppress

from t2sfsm.saving.baseline.caches import Cache, SavedEntry
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.globals import match_by_last_component


def load_caches(context: LoadContext, saved_entries: dict[str, list[SavedEntry]]) -> None:
    """Restore the results that are state, and the shared ones that the update did not change."""
    caches = context.baseline.get_caches()
    removed_names = saved_entries.keys() - caches.keys()
    new_names = {name for name in caches if f"${name}" not in context.edits.saved_digests}
    moves = match_by_last_component(removed_names, new_names)
    for name in sorted(removed_names - moves.keys()):
        if any(is_state for *_, is_state in saved_entries[name]):
            context.report_removal(name, sorted(new_names))
    saved_entries = {moves.get(name, name): entries for name, entries in saved_entries.items()}
    for name, cache in caches.items():
        entries = []
        for entry in saved_entries.get(name, ()):
            is_outdated = _is_outdated(context, name, cache, entry)
            if is_outdated:
                context.report(f"The save keeps a result of {name}, which now returns another.")
            if not is_outdated or entry[-1]:
                entries.append(entry)
        context.startup_values += cache.restore(entries, context.undo)


def _is_outdated(context: LoadContext, name: str, cache: Cache, entry: SavedEntry) -> bool:
    """Return whether an edit to the code or to a file changed the result of a saved call."""
    arguments, keywords, result, initial_digest, _ = entry
    if cache.is_always_state:
        return context.edits.classify_variable(name).is_edited
    if context.edits.uses_current_value(name):
        with suppress(Exception):  # If the call is no longer valid, the saved result wins.
            current = cache.wrapper(*arguments, **dict(keywords))
            return current is not result and cache.get_initial_digest(current) != initial_digest
    return False
