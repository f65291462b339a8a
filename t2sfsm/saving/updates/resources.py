"""Finds the live image, handle, path or opaque object for each one that a save refers to."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pygame
from pygame import Surface

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.images import overwrite_pixels
from t2sfsm.saving.baseline.resources import OPAQUE
from t2sfsm.saving.codec.kinds import pixels
from t2sfsm.saving.program.origins import Input
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.edits import Cause


class ResourceLoader:
    """Adds the resources to `targets.substitutes`."""

    def __init__(self, context: LoadContext) -> None:
        self.loaded_image_ids: set[int] = set()
        """The images that have their saved pixels. No two saved images become the same one."""
        self._context = context
        self._images = context.baseline.images
        self._sources: dict[str, Surface] = {}

    def load(self) -> None:
        """Resolve every resource that the load needs."""
        context = self._context
        existing, substitutes = context.targets.existing, context.targets.substitutes
        for number, (text, relative_path) in self._get_rows("path"):
            # A start-up path follows the game when the installation moves.
            path = existing.get(number)
            handles = context.baseline.handles
            if not isinstance(path, Path) or handles.get_relative_path(path) != relative_path:
                path = Path(text)
            substitutes[number] = path
        for number, (description,) in self._get_rows("handle"):
            substitutes[number] = self._find_handle(number, description)
        for number, row in self._get_rows("reference"):
            if row[0] == OPAQUE:
                substitutes[number] = self._find_opaque(number, row[1])
        for number, _ in self._get_rows("screen"):
            screen = existing.get(number) or pygame.display.get_surface()
            substitutes[number] = screen or Surface((1, 1))
        for number, (name,) in self._get_rows("image"):
            substitutes[number] = self._images.load_asset(name, context.undo)
        self._load_images()

    def _get_rows(self, block_type: str) -> list[tuple[int, list[Any]]]:
        targets = self._context.targets
        return [
            (number, row)
            for number, row in self._context.saved.table.iter_rows_of_type(block_type)
            if number not in targets.substitutes
            and (targets.required is None or number in targets.required)
        ]

    def _find_handle(self, number: int, description: str) -> Any:
        context, handles = self._context, self._context.baseline.handles
        match = context.targets.existing.get(number)
        handle = handles.find_equal(description, match)
        if handle is not None:
            return handle
        type_name, path = description.partition(" ")[0], context.saved.table.get_path(number)
        handle = handles.find_similar(type_name, match)
        if handle is None:
            raise SaveError(
                f"The save refers to a {type_name} at {path}, which this game did not create at "
                "start-up. Load it with game.assets, or list the field in its class's `rebuilt`."
            )
        context.report(f"This start-up has another {type_name} for {path}.")
        return handle

    def _find_opaque(self, number: int, fingerprint: str) -> Any:
        context, opaque = self._context, self._context.baseline.opaque
        if number not in context.targets.existing:
            raise SaveError(
                f"The save refers to {context.saved.table.get_path(number)}, which this game did "
                "not create at start-up. Create it there again, or list the field in `rebuilt`."
            )
        target = context.targets.existing[number]
        is_different = opaque.is_changed(target)
        if fingerprint != opaque.get_fingerprint(target):
            classification = context.edits.classify_entry(context.index.entries_by_id[id(target)])
            is_different |= Input.RANDOM in classification.origin.inputs
        if is_different:
            context.report(
                f"{context.saved.table.get_path(number)} could not be restored, because a "
                f"{type(target).__name__} cannot be encoded."
            )
        return target

    def _load_images(self) -> None:
        context, saved = self._context, self._context.saved
        initial_digests = {
            saved.numbers[old]: digest for old, digest in saved.manifest.images.items()
        }
        old_digests = set(saved.manifest.images.values())
        redrawn = self._find_redrawn_images(old_digests)
        unresolved = []
        for number, (saved_digest, asset) in self._get_rows("picture"):
            digest, initial_digest = saved_digest, initial_digests.get(number)
            if initial_digest in (digest, None) and digest in redrawn:
                digest = redrawn[digest]
                initial_digest = initial_digest and digest
                context.report_update("redrew an image")
            match = context.targets.existing.get(number)
            match_digest = self._images.initial_digests.get(id(match))
            # A match whose pixels the old start-up had elsewhere is that other image.
            is_reusable = match_digest == initial_digest or match_digest not in old_digests
            if match_digest is not None and is_reusable and self._fill_image(match, digest):
                context.targets.substitutes[number] = match
            else:
                unresolved.append((number, digest, asset, digest == initial_digest))
        spares = {digest: iter(images) for digest, images in self._images.by_initial_digest.items()}
        for number, digest, asset, is_unmodified in unresolved:
            candidates: Any = ()
            if asset:
                candidates = [self._images.load_asset(asset, context.undo)]
            elif is_unmodified:
                candidates = spares.get(digest, ())
            image = next((item for item in candidates if self._fill_image(item, digest)), None)
            context.targets.substitutes[number] = image or self._get_source(digest).copy()

    def _fill_image(self, target: Any, digest: str) -> bool:
        """Give `target` the pixels with `digest` unless it is in use, and return whether it did."""
        if id(target) in self.loaded_image_ids:
            return False
        if pixels.compute_image_digest(target) != digest:
            if not pixels.has_same_format(target, self._get_source(digest)):
                return False
            overwrite_pixels(target, self._get_source(digest), self._context.undo)
        self.loaded_image_ids.add(id(target))
        return True

    def _get_source(self, digest: str) -> Surface:
        if digest not in self._sources:
            text = self._context.saved.pixels.get(digest)
            self._sources[digest] = self._images.read_pixels(digest, text)
        return self._sources[digest]

    def _find_redrawn_images(self, old_digests: set[str]) -> dict[str, str]:
        """Return the new digest of each start-up image that the update redrew, by old digest.

        That is an image whose pixels this start-up lacks, whose initialization is not random, and
        whose matches all have the same new pixels.
        """
        context = self._context
        replacements: dict[str, set[str | None]] = defaultdict(set)
        for old_entry, old_digest in context.saved.manifest.images.items():
            entry = context.matches.get(old_entry, 0)
            digest = context.description.manifest.images.get(entry)
            if digest is None or old_digest in self._images.by_initial_digest:
                continue
            classification = context.edits.classify_entry(entry)
            if classification.cause is not Cause.LAUNCH and classification.varies:
                replacements[old_digest].add(None)
            elif classification.cause is not Cause.LAUNCH and digest not in old_digests:
                replacements[old_digest].add(digest)
        redrawn = {}
        for old_digest, (digest, *others) in replacements.items():
            if digest is None or others:
                context.report(
                    "An image keeps its saved pixels, although start-up now draws others."
                )
            else:
                redrawn[old_digest] = digest
        return redrawn
