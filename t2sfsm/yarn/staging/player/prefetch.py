"""Prefetches the images and fonts that a story is about to use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import pygame

from t2sfsm.dialogue import preload, prerender_keyboard
from t2sfsm.game import Assets, Game, PrefetchJob
from t2sfsm.text import markup
from t2sfsm.yarn.compiler.tree import Jump, get_constant
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.player.assets import is_full_screen
from t2sfsm.yarn.staging.player.name_entry import ask_name
from t2sfsm.yarn.staging.project import line_tags
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage.commands import get_command_function, get_required_asset
from t2sfsm.yarn.staging.stage.images import get_scaled_background, get_scaled_image

_REQUEST_INTERVAL_FRAMES = 1800
_FONT_TAG_PATTERN = re.compile(r"\[(i|size=\d+)\]")


class StoryPrefetcher:
    """Requests the images of the running node, and of the nodes that it jumps to."""

    def __init__(self, novel: NovelSource, assets: Assets) -> None:
        self._novel = novel
        self._assets = assets
        self._request_key = "", 0
        self._index_commands()
        self.max_portrait_height = self._measure_tallest_portrait()
        """The height in pixels of the tallest character, by the first portrait of each."""

    def start(self, node_title: str) -> None:
        """Queue the fonts, and the images of the first node."""
        self._assets.prefetch_queue.add(self._prefetch_fonts())
        self._request_images(node_title)

    def update(self, game: Game) -> None:
        """Request new images when the story enters another node, and at intervals."""
        window = windows.find_story_window(game)
        cursor = window and windows.find_cursor(window)
        if not window or not cursor:
            return
        # A long node may need more images than one request's budget holds.
        request_key = cursor.title, game.frame // _REQUEST_INTERVAL_FRAMES
        if request_key == self._request_key:
            return
        if self._program is not self._novel.story.program:  # The script was reloaded.
            self._index_commands()
        self._request_key = request_key
        self._request_images(cursor.title)
        if cursor.title in self._name_entry_nodes:
            self._assets.prefetch_queue.add(prerender_keyboard(window, game))

    def _index_commands(self) -> None:
        story = self._novel.story
        self._program = story.program
        self._images_by_node: dict[str, list[str]] = defaultdict(list)
        self._first_portraits: dict[str, str] = {}  # Image names, by portrait name.
        self._name_entry_nodes = set()
        for command in story.written_commands:
            function = get_command_function(story, command.name)
            if function is ask_name:
                self._name_entry_nodes.add(command.node)
            asset = get_required_asset(function, command.arguments)
            if asset and asset[0] == "image":
                self._images_by_node[command.node].append(asset[1])
                if not is_full_screen(asset[1]):
                    self._first_portraits.setdefault(asset[1].partition("/")[0], asset[1])

    def _measure_tallest_portrait(self) -> int:
        max_portrait_height = 0
        for name in self._first_portraits.values():
            with suppress(OSError, ValueError):  # The command that loads it reports the error.
                _, height = self._assets.read_image_size(name)
                max_portrait_height = max(max_portrait_height, height)
        return max_portrait_height

    def _request_images(self, node_title: str) -> None:
        job = self._assets.prefetch_images(self._list_images(node_title), self._scale_image)
        self._assets.prefetch_queue.add(job)

    def _list_images(self, node_title: str) -> Iterator[str]:
        title_screen = self._novel.config.title_screen
        yield from filter(None, (title_screen.picture, title_screen.logo))
        titles = [node_title]
        for node in self._program.entry_points.get(node_title, ()):
            jumps = (statement for statement in node.statements if isinstance(statement, Jump))
            titles += (str(get_constant(jump.target)) for jump in jumps)
        for title in dict.fromkeys(titles):
            yield from self._images_by_node.get(title, ())
            yield from self._list_tagged_faces(title)
        yield from self._novel.prefetched_images

    def _list_tagged_faces(self, node_title: str) -> Iterator[str]:
        for node in self._program.entry_points.get(node_title, ()):
            for line in node.lines:
                expression = line_tags.find_tag(line, "face")
                speaker = expression and line_tags.get_source_speaker(self._novel, line)
                if speaker:
                    name = line_tags.match_portrait_name(
                        self._novel, speaker, self._first_portraits
                    )
                    yield f"{name}/{expression}"

    def _scale_image(self, name: str, image: pygame.Surface) -> None:
        """Cache the variant of `image` that the stage draws. This runs on the worker thread."""
        config = self._novel.config
        if is_full_screen(name):
            get_scaled_background(image, config.size)
        else:
            height = config.size[1]
            get_scaled_image(
                image, config.portrait_scale or height / max(height, self.max_portrait_height)
            )

    def _prefetch_fonts(self) -> PrefetchJob:
        """Open the font for each size and slant in the script's markup."""
        style = windows.create_box_style(self._novel.config)
        tags = _FONT_TAG_PATTERN.findall("".join(self._novel.story.lines.values()))
        for tag in sorted({"ruby=あ", *tags}):
            for sample in "aあ":
                with suppress(ValueError):  # An invalid size is reported at its line.
                    preload(self._assets, style, markup(f"[{tag}]{sample}[/]"))
                yield None
