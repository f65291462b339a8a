"""The visible part of the tree. Only those rows are created, however large the game."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import pygame

from t2sfsm.game import Game
from t2sfsm.inspector.profiler import Profiler
from t2sfsm.inspector.subjects import IdleGroup, list_subjects
from t2sfsm.inspector.tree_rows import Row, generate_rows
from t2sfsm.stage import Actor

MAX_UNSELECTED_ROWS = 7
_POINT_RADIUS = 10  # pixels around an actor that has a position and no size


class TreeView:
    """The scroll position, the selection and the expanded groups of the panel's tree."""

    def __init__(self, game: Game, profiler: Profiler) -> None:
        self.selected: Actor | None = None
        self._game = game
        self._profiler = profiler
        self._expanded_classes: set[type] = set()
        self._first_index = 0  # of the first visible subject
        self._hidden_row_count = 0  # that subject's rows above the top of the view

    def get_visible_rows(self, count: int) -> tuple[list[tuple[Row, Any]], tuple[float, float]]:
        """Return up to `count` rows with their subjects, and their extent within 0 to 1."""
        subjects = self._list_subjects()
        page = self._get_page(subjects, count)
        if len(page) < count and (self._first_index or self._hidden_row_count):
            self.scroll(len(page) - count)  # leave no gap at the end while rows are hidden above
            page = self._get_page(subjects, count)
        if not page:
            return [], (0, 1)
        extent = self._first_index / len(subjects), (page[-1][0] + 1) / len(subjects)
        return [(row, subjects[index]) for index, row in page], extent

    def _get_page(self, subjects: list[Any], count: int) -> list[tuple[int, Row]]:
        indexes = range(self._first_index, len(subjects))
        rows = ((index, row) for index in indexes for row in self._generate_rows(subjects[index]))
        return list(islice(rows, self._hidden_row_count, self._hidden_row_count + count))

    def _list_subjects(self) -> list[Any]:
        subjects = list_subjects(self._game, self._expanded_classes)
        if self._first_index >= len(subjects):
            self._first_index = self._hidden_row_count = 0
        return subjects

    def _generate_rows(self, subject: Any) -> Iterator[Row]:
        is_selected = subject is self.selected
        annotate = partial(self._profiler.generate_annotations, is_detailed=is_selected)
        for index, row in enumerate(generate_rows(subject, self._game, annotate)):
            if index == MAX_UNSELECTED_ROWS and isinstance(subject, Actor) and not is_selected:
                yield Row(row.depth, "branch", "click for more")
                return
            yield row

    def scroll(self, row_count: int) -> None:
        """Scroll down by `row_count` rows, or up if it is negative."""
        subjects = self._list_subjects()
        if not subjects:
            return

        def count_first_rows() -> int:
            return len(list(self._generate_rows(subjects[self._first_index])))

        offset = self._hidden_row_count + row_count
        while offset < 0 < self._first_index:
            self._first_index -= 1
            offset += count_first_rows()
        while offset >= count_first_rows() and self._first_index < len(subjects) - 1:
            offset -= count_first_rows()
            self._first_index += 1
        self._hidden_row_count = max(0, min(offset, count_first_rows() - 1))

    def scroll_to_fraction(self, fraction: float) -> None:
        """Scroll to a position between 0 and 1."""
        self._first_index = max(0, round(fraction * (len(self._list_subjects()) - 1)))
        self._hidden_row_count = 0

    def select_actor(self, actor: Actor | None) -> None:
        """Select `actor` and scroll to it, expanding its group if it is in one."""
        self.selected = actor
        if actor is None:
            return
        if not any(subject is actor for subject in self._list_subjects()):
            self._expanded_classes.add(type(actor))
        indexes = (index for index, subject in enumerate(self._list_subjects()) if subject is actor)
        self._first_index = next(indexes, 0)
        self._hidden_row_count = 0

    def toggle_subject(self, subject: object) -> None:
        """Handle a click on a row: select or deselect an actor, or expand or fold a group."""
        if isinstance(subject, IdleGroup):
            self._expanded_classes ^= {subject.cls}
        elif subject is self.selected:
            self.selected = None
        elif isinstance(subject, Actor):
            self.selected = subject

    def is_selection_in_game(self) -> bool:
        """Return whether an actor is selected, and has not been removed or replaced by a load."""
        if self.selected is None:
            return False
        subjects = list_subjects(self._game, {type(self.selected)})
        return any(subject is self.selected for subject in subjects)

    def find_actor_at(self, point: tuple[int, int]) -> Actor | None:
        """Return the smallest actor at `point`, from the highest scene that has one there."""
        sceneless_actors = []
        for subject in self._list_subjects():
            for obj in subject.members if isinstance(subject, IdleGroup) else [subject]:
                if isinstance(obj, Actor) and obj.scene is None:
                    sceneless_actors.append(obj)
        for actors in (*(scene.actors for scene in reversed(self._game.scenes)), sceneless_actors):
            hits: list[tuple[float, Actor]] = []
            for actor in reversed(actors):
                bounds = get_bounds(actor)
                if bounds and bounds.collidepoint(point):
                    hits.append((bounds.width * bounds.height, actor))
            if hits:
                _, smallest_actor = min(hits, key=lambda hit: hit[0])
                return smallest_actor
        return None


def get_bounds(actor: Any) -> pygame.FRect | None:
    """Return an actor's rectangle, from its `rect`, `pos`, `position`, or `x` and `y`."""
    rect = getattr(actor, "rect", None)
    if isinstance(rect, pygame.Rect | pygame.FRect):
        return pygame.FRect(rect)
    coordinates = getattr(actor, "x", None), getattr(actor, "y", None)
    match getattr(actor, "pos", getattr(actor, "position", coordinates)):
        case pygame.Vector2(x=x, y=y) | (int(x) | float(x), int(y) | float(y)):
            return pygame.FRect(x, y, 0, 0).inflate(2 * _POINT_RADIUS, 2 * _POINT_RADIUS)
    return None
