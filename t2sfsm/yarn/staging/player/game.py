"""The game behind `t2sfsm play`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pygame

from t2sfsm.game import WORDS, Game, default_folder, word
from t2sfsm.yarn.errors import YarnError
from t2sfsm.yarn.staging.checks.assets import check_loadable
from t2sfsm.yarn.staging.checks.config import check_config
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.player.assets import NovelAssets, PlaceholderAssets
from t2sfsm.yarn.staging.player.persistent import PersistentVariables
from t2sfsm.yarn.staging.player.prefetch import StoryPrefetcher
from t2sfsm.yarn.staging.player.scenes import SceneFactory
from t2sfsm.yarn.staging.project import save_ids
from t2sfsm.yarn.staging.project.config import Config
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage import commands
lazy from t2sfsm.yarn.staging.player.live_reload import Reloader

# About 46 ms. SDL_mixer mixes nothing while it decodes a voice, and this buffer covers the gap.
_MIXER_BUFFER_SAMPLES = 2048
_PREFETCH_INTERVAL_FRAMES = 15


class NovelGame(Game):
    """The game of a `Novel`. Its appearance comes from `novel.toml`, also in an older save."""

    rebuilt = (
        "novel",
        "live",
        "persistent_variables",
        "scene_factory",
        "tolerates_absent_characters",
        "_story_prefetcher",
    )
    assets: NovelAssets
    tolerates_absent_characters = False
    """If true, `face` makes an absent character enter, and `move` and `leave` do nothing."""

    def __init__(self, novel: NovelSource, node: str | None, live: bool) -> None:
        config, story = novel.config, novel.story
        story.play(node or "Start")  # Raises for a missing node before the title screen is shown.
        self.novel = novel
        self.live = live
        _register_translations(config)
        assets = NovelAssets(novel.assets)
        if live:
            assets = PlaceholderAssets(novel.assets, config.size)
        diagnostics = [*check_config(novel, partial(check_loadable, assets))]
        if diagnostics:
            raise YarnError(diagnostics)
        self._story_prefetcher = StoryPrefetcher(novel, assets)
        self.scene_factory = SceneFactory(novel, self._story_prefetcher.max_portrait_height, live)
        save_id = save_ids.get_save_id(novel)
        if node is None and (novel.config_path or save_ids.has_saves(save_id)):
            scene = self.scene_factory.create_title_scene(self)
        else:
            scene = self.scene_factory.create_story_scene(node or "Start")
        super().__init__(
            scene, size=config.size, name=save_id, assets=assets, rewind=True, icon=config.icon
        )
        self.audio.base_language = story.languages[0]
        if (config.language or story.languages[0] != "en") and not self.settings.language:
            self.settings.language = story.languages[0]  # The menus use it too.
        self.bind("pause", "escape", "mouse_right", "pad_start")
        self.persistent_variables = PersistentVariables(self, story, config.persistent)
        if config.persistent:
            self.watchers.append(self.persistent_variables)
        if isinstance(assets, PlaceholderAssets):
            for command in (commands.music, commands.ambient, commands.sound):
                if story.commands[command.__name__].function is command:
                    story.command(assets.ignore_missing_files(command))
            self.watchers.append(Reloader(self, story, assets))
        assets.prefetch_queue.add(self.scene_factory.create_pause_scene(self).prerender(self))
        self._story_prefetcher.start(node or "Start")

    def advance(self, events: Sequence[Any]) -> None:
        if self.context.frame % _PREFETCH_INTERVAL_FRAMES == 0:
            self._story_prefetcher.update(self)
        super().advance(events)

    def restore(self, data: bytes, *, restart: bool = False) -> None:
        with self.assets.substitute_removed_assets(self):
            super().restore(data, restart=restart)

    def after_load(self) -> None:
        for scene in filter(windows.find_text_box, self.scenes):
            self.scene_factory.configure_story_scene(scene)

    def run(self, **options: Any) -> None:
        if self.name and self.save_folder.path == default_folder(self.name):
            save_ids.prepare_save_directory(self.novel, self.name)
            self.save_folder.move_to(self.save_folder.path)  # Reloads any copied settings.
        self.name = word(self.novel.title, self.settings.language).partition("\n")[0]
        # After an update, a player's save may lack a character that the script has on the stage.
        self.tolerates_absent_characters = not self.live
        pygame.mixer.pre_init(buffer=_MIXER_BUFFER_SAMPLES)
        super().run(**options)

    def close(self) -> None:
        self.persistent_variables.store()
        super().close()


def _register_translations(config: Config) -> None:
    """Add `[translations]` to `WORDS`. The title and credits may be translated line by line."""
    for language, translations in config.translations.items():
        table = WORDS.setdefault(language, {})
        for text in filter(None, (config.title, config.credits)):
            table[text] = "\n".join(translations.get(line, line) for line in text.split("\n"))
        table.update(translations)
