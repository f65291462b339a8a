"""Writing each line's id into its script."""

from pathlib import Path

from t2sfsm.files import write_atomically
from t2sfsm.yarn.compiler.program import parse_files
from t2sfsm.yarn.compiler.tree import DialogueLine
from t2sfsm.yarn.errors import Report
from t2sfsm.yarn.files.text import NEWLINE_PATTERN, read_text


def add_tags(scripts: list[Path]) -> dict[Path, int]:
    """Tag every untagged line with the id that it already has, and change nothing else.

    Args:
        scripts: The `.yarn` files of one story.

    Returns:
        The number of tags added to each file.

    Raises:
        YarnError: A script has a syntax error. No file is changed.
    """
    report = Report()
    program = parse_files(scripts, report)
    report.get_warnings_or_raise()
    untagged_lines: dict[Path, list[DialogueLine]] = {path: [] for path in scripts}
    for line in program.lines_by_id.values():
        if not (line.is_tagged or line.shadowed_id):
            untagged_lines[line.source_line.path].append(line)
    for path, lines in untagged_lines.items():
        if lines:
            # Lines alternate with their endings, and "utf-8" preserves a byte order mark.
            pieces = NEWLINE_PATTERN.split(read_text(path, "utf-8"))
            for line in lines:
                pieces[2 * (line.source_line.number - 1)] = _insert_tag(line)
            write_atomically(path, "".join(pieces).encode())
    return {path: len(lines) for path, lines in untagged_lines.items()}


def _insert_tag(line: DialogueLine) -> str:
    text = line.source_line.text
    before, after = text[: line.tag_offset], text[line.tag_offset :]
    if after.startswith("//"):  # an adjacent comment would become part of the hashtag
        after = f" {after}"
    return f"{before} #{line.id}{after}"
