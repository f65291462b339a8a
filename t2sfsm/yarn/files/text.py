"""Reading scripts, tables and projects as text."""

import re
from pathlib import Path

from t2sfsm.yarn.errors import SourceLine

MAX_FILE_BYTES = 32 * 2**20
NEWLINE_PATTERN = re.compile(r"(\r\n|\r|\n)")


def read_limited_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        message = f"The file is over {MAX_FILE_BYTES >> 20} MB. Split it."
        raise SourceLine(path).make_error(0, message)
    return path.read_bytes()


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """Return the text of a file, or raise `YarnError` if it is not UTF-8."""
    data = read_limited_bytes(path)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        valid_prefix = error.object[: error.start]
        problem = "The file is not UTF-8 text."
    else:
        if "\0" not in text:
            return text
        valid_prefix = data[: data.index(0)]  # as in UTF-16 with no byte order mark
        problem = "The file has a NUL character, so it is not UTF-8 text."
    line_number = valid_prefix.count(b"\n") + 1
    raise SourceLine(path, line_number).make_error(
        0, f"{problem} Save it again with the encoding UTF-8."
    )


def read_source_lines(path: Path) -> list[SourceLine]:
    texts = NEWLINE_PATTERN.split(read_text(path))[::2]
    return [SourceLine(path, number, text) for number, text in enumerate(texts, 1)]
