"""Runs every check on a novel."""

from functools import cache, partial

from t2sfsm.game import Assets
from t2sfsm.yarn.errors import Diagnostic
from t2sfsm.yarn.staging.checks.assets import check_shippable, open_silent_mixer
from t2sfsm.yarn.staging.checks.commands import check_commands
from t2sfsm.yarn.staging.checks.config import check_config, check_config_translations
from t2sfsm.yarn.staging.checks.glyphs import check_glyphs
from t2sfsm.yarn.staging.checks.lines import check_lines
from t2sfsm.yarn.staging.checks.presence import check_presence
from t2sfsm.yarn.staging.project.source import NovelSource


@open_silent_mixer()
def check_novel(novel: NovelSource) -> list[Diagnostic]:
    """Return the diagnostics for every branch of `novel`, in source order."""
    assets = Assets(novel.assets)
    check_asset = cache(partial(check_shippable, assets))
    diagnostics = [*check_config(novel, check_asset)]
    if not diagnostics:  # The fonts can be opened.
        diagnostics += check_glyphs(novel, assets)
    diagnostics += check_config_translations(novel)
    diagnostics += check_commands(novel, assets, check_asset)
    diagnostics += check_lines(novel, assets, check_asset)
    diagnostics += check_presence(novel)
    return sorted(diagnostics, key=lambda item: (item.path, item.line, item.column))
