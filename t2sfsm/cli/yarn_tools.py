"""`check`, `transcript`, `tag` and `strings`: the commands for a story's files.

None imports pygame or the game's code, except `check` when it is given a novel.
"""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from io import TextIOWrapper
from pathlib import Path
from typing import Any

lazy from t2sfsm import languages, yarn


def add_commands(subparsers: Any) -> None:
    def add_command(
        name: str, run: Callable[[Namespace], int | None], description: str, nargs: str = "+"
    ) -> ArgumentParser:
        parser: ArgumentParser = subparsers.add_parser(
            name, help=description, description=description
        )
        path_help = "scripts, directories or a .yarnproject"
        parser.add_argument("files", nargs=nargs, type=Path, metavar="FILE", help=path_help)
        parser.set_defaults(run=run, headless=True)
        return parser

    parser = add_command("check", _run_check, "report every problem of a Yarn story or a novel")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")

    parser = add_command("transcript", _run_transcript, "print a story's events as JSON")
    parser.add_argument("--node", default="Start", help="the node to start at (Start)")
    parser.add_argument(
        "--choose", type=_parse_choices, default=(), metavar="2,1,3", help="the options to take"
    )
    parser.add_argument(
        "--saliency", default="best_least_recently_seen", metavar="NAME", help="(%(default)s)"
    )
    parser.add_argument("--lang", dest="language", help="a translation to use")
    parser.add_argument("--seed", type=int, default=0, help="for dice and random choices (0)")
    parser.add_argument(
        "--limit", type=int, default=100_000, help="fail after this many events (100,000)"
    )

    add_command("tag", _run_tag, "add a #line: id to every line that has none")

    parser = add_command("strings", _run_strings, "print or update a CSV for translation", "*")
    parser.add_argument(
        "--lang", dest="language", default="", help="write SCRIPT.LANGUAGE.csv beside each script"
    )
    parser.add_argument(
        "--output", "-o", type=Path, metavar="CSV", help="write this one table instead"
    )
    parser.add_argument(
        "--menus", action="store_true", help="include the menus, as for a novel or with no FILE"
    )


def _parse_choices(text: str) -> list[int]:
    parts = text.split(",")
    if not all(part.strip().isdecimal() for part in parts):
        raise ArgumentTypeError(f"expected option numbers such as 2,1,3; got {text!r}")
    return list(map(int, parts))


def _use_utf8_output() -> None:
    """Write UTF-8 whatever the terminal's locale, because JSON and CSV are data."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _format_count(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def _run_check(arguments: Namespace) -> int:
    story, diagnostics = yarn.diagnose(arguments.files)
    for diagnostic in diagnostics:
        print(diagnostic, file=sys.stderr)
    error_count = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    counts = {
        "node": len(story.program.nodes),
        "line": len(story.lines),
        "warning": len(diagnostics) - error_count,
    }
    if error_count:
        counts["error"] = error_count
    print(", ".join(_format_count(count, noun) for noun, count in counts.items()))
    for language, count in story.translations.count_untranslated_lines().items():
        print(f"{language}: {_format_count(count, 'untranslated line')}")
    has_failed = error_count > 0 or (arguments.strict and len(diagnostics) > 0)
    return int(has_failed)


def _run_transcript(arguments: Namespace) -> None:
    story = yarn.Story.load(*yarn.story_paths(arguments.files))
    for warning in story.warnings:
        print(warning, file=sys.stderr)
    story.saliency, story.language = arguments.saliency, arguments.language
    if story.language and not languages.match_language(story.language, story.languages):
        raise ValueError(f"The story is in {', '.join(story.languages)}, not {story.language}.")
    _use_utf8_output()
    events = yarn.transcript(story, arguments.node, arguments.choose, arguments.seed)
    for count, event in enumerate(events):
        if count >= arguments.limit and event != ["stop"]:
            problem = f"The story has not ended after {_format_count(count, 'event')}."
            raise ValueError(f"{problem} Leave the loop with --choose, or raise --limit.")
        print(json.dumps(event, ensure_ascii=False, separators=(",", ":")))


def _run_tag(arguments: Namespace) -> None:
    scripts = yarn.find_sources(yarn.story_paths(arguments.files)).scripts
    for path, count in yarn.add_tags(scripts).items():
        print(f"{path}: {_format_count(count, 'tag')} added")


def _run_strings(arguments: Namespace) -> None:
    paths, language = arguments.files, arguments.language
    include_menus = arguments.menus or not paths or yarn.is_novel(paths)
    strings = yarn.Strings(yarn.story_paths(paths), include_menus=include_menus)
    if strings.untagged_count:
        count = _format_count(strings.untagged_count, "untagged line")
        hint = "Run `t2sfsm tag`, or rewording one will lose its translation."
        print(f"warning: {count}. {hint}", file=sys.stderr)
    if not (arguments.output or language):
        _use_utf8_output()
        print(strings.format_csv(), end="")
        return
    for path, row_count, stale_count in strings.update_tables(language, arguments.output):
        print(f"{path}: {_format_count(row_count, 'line')}, {stale_count} stale")
    has_built_in_menus = languages.match_language(language, ("en", *languages.WORDS))
    if language and not (include_menus or has_built_in_menus):
        print(f"note: the menus are not built in for {language}; add --menus.", file=sys.stderr)
