"""Warnings for valid Yarn that autocorrect or an IME has probably altered.

Such a line compiles to something unintended, usually dialogue. Characters that also occur in prose,
such as `«` and `→`, are reported only in a position and pattern that resembles syntax.
"""

import re
from unicodedata import normalize

from t2sfsm.yarn.compiler.parser.lines import skip_whitespace
from t2sfsm.yarn.compiler.parser.statements import KEYWORDS
from t2sfsm.yarn.compiler.tree import DialogueLine, HostCommand, Program
from t2sfsm.yarn.errors import Report

_BUILT_IN_COMMANDS = (*KEYWORDS, "stop", "wait")
_ANY_BUILT_IN = "|".join((*_BUILT_IN_COMMANDS, "call"))
_OPEN, _CLOSE = "(?:[«《≪⟪]|[‹〈]{2})", "(?:[»》≫⟫]|[›〉]{2}|[>＞]{2})"
_ARROWHEAD = "[>＞〉›»》]"
_ARGUMENT = r"""(?:[-+]?[\w$#]+(?:[-./][\w]+)*|\{[^{}]*\}|["“][^"“”]*["”])"""
_OPTION_MESSAGE = "This is displayed as dialogue. For an option, begin the line with ->."
_COMMAND_MESSAGE = "This is displayed as dialogue. For a command or a condition, write << and >>."


def _compile_rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), message) for pattern, message in rules]


_LINE_START_RULES = _compile_rules(
    # U+F0E0 and U+F0E8 are the Wingdings arrows that Word substitutes for --> and ==>.
    (rf"[→⟶➔➙➛➜➝➞➡⭢⮕⇾￫🡢🡪\uf0e0]|[-‐‑‒–—―−－ーｰ─]{{1,3}} ?{_ARROWHEAD}(?![_.<])", _OPTION_MESSAGE),
    (
        rf"[⇒⟹⇨➾\uf0e8]|[=＝]{{1,2}} ?{_ARROWHEAD}",
        "This is displayed as dialogue. Begin a line of a group with =>, or an option with ->.",
    ),
    (
        r"[\u200b-\u200f\u2060\ufeff]+\s*(?:->|=>)",
        "An invisible character makes this dialogue. Delete it, so that -> or => begins the line.",
    ),
    (rf"[<＜] ?[<＜]|[<＜]\s*(?:(?:{_ANY_BUILT_IN})\b.*[>＞]|\w.*[>＞]{{2}})$", _COMMAND_MESSAGE),
    # Between quotation marks, a command differs from dialogue by its lowercase initial, by having
    # no punctuation, and by having arguments or a name that is not an ordinary word.
    (rf"{_OPEN}\s*[a-z][A-Za-z0-9_]*(?:\s+{_ARGUMENT})+\s*{_CLOSE}$", _COMMAND_MESSAGE),
    (rf"{_OPEN}\s*(?:{_ANY_BUILT_IN}|[a-z]+[A-Z_]\w*)\s*{_CLOSE}$", _COMMAND_MESSAGE),
    (r"／／|/／|／/", "This is displayed as dialogue. For a comment, write //."),
)
_INLINE_RULES = _compile_rules(
    (r"(?:＜[<＜]|<＜)\s*[A-Za-zａ-ｚ]", _COMMAND_MESSAGE),
    (rf"{_OPEN}\s*(?i:{_ANY_BUILT_IN})\s[^»》≫⟫]{{0,200}}?(?:[$＄][^\W\d]|\w\()", _COMMAND_MESSAGE),
    (rf"{_OPEN}\s*(?:once|if (?:true|false))\s*{_CLOSE}$", _COMMAND_MESSAGE),
    (r"｛\s*(?:[$＄]\w|\w+[(（])", "This is displayed literally. For a value, write { and }."),
    (r"＃(?:line|shadow|[a-z_]+(?=[:：]))", "This is displayed literally. For a hashtag, write #."),
    (
        r"［[/／][a-z]*[］\]]|［[a-z][^［］]*[/／][］\]]",
        "This is displayed literally. For markup, write [, / and ].",
    ),
    (r"(?<==)[“”„][^\[\]=]*(?:=[^\[\]=]*)*\]", 'Markup needs straight double quotes: "text".'),
)
# Cheap tests that exclude most lines before any rule runs.
_ASCII_STARTS = frozenset("-=<")
_LETTER = re.compile(r"[^\Wーｰ]")
_SUSPICIOUS_CHARACTER = re.compile("[＜«《≪⟪‹〈｛＃［“”„]")

_COMMAND_RULES = _compile_rules(
    (r"(?<=\s)[“”„«＂]", 'Only straight double quotes keep words together: "two words".'),
    (r"(?<=\s)[‐‑‒–—−－][0-9０-９]", "This is not a number. For a minus sign, write -."),
    (r"｛\s*[$＄]", "This is passed literally. For a value, write { and }."),
)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_COMMAND_NAME = re.compile(r"<<\s*([^\s>]*)")
_TRUNCATION = re.compile(r"(?:\s*(?=///))?(?P<comment>//)|(?P<hashtag>#\s|\s*#\d+[.,!?…]*(?!\S))")
_TRUNCATION_MESSAGES: frozendict[str | None, str] = frozendict(
    {
        "comment": "The text ends here, because // begins a comment. "
        "To display slashes, write \\/\\/. For a comment, put a space on each side of //.",
        "hashtag": "The text ends here, because # begins a hashtag. To display #, write \\#.",
    }
)


def check_typos(program: Program, report: Report) -> None:
    for line in program.lines_by_id.values():
        text = line.source_line.text
        if not text.isascii() or text[line.offset] in _ASCII_STARTS:
            _check_characters(line, report)
        truncation = _TRUNCATION.match(text, line.text_end)
        if truncation:
            offset = skip_whitespace(text, line.text_end)
            report.add_warning(line.source_line, offset, _TRUNCATION_MESSAGES[truncation.lastgroup])
    for statement in program.iterate_statements():
        if isinstance(statement, HostCommand):
            _check_command(statement, report)


def _check_characters(line: DialogueLine, report: Report) -> None:
    source_line = line.source_line
    text = source_line.text[line.offset : line.text_end]
    if not _LETTER.match(text) and line.offset == skip_whitespace(source_line.text, 0):
        for pattern, message in _LINE_START_RULES:
            if pattern.match(text):
                report.add_warning(source_line, line.offset, message)
                return
    if _SUSPICIOUS_CHARACTER.search(text):
        for pattern, message in _INLINE_RULES:
            match = pattern.search(text)
            if match:
                report.add_warning(source_line, line.offset + match.start(), message)
                return


def _check_command(command: HostCommand, report: Report) -> None:
    source = command.normalized_source
    name = _COMMAND_NAME.match(source)[1]  # type: ignore[index]
    intended_name = normalize("NFKC", name)
    if intended_name.lower() in _BUILT_IN_COMMANDS:
        intended_name = intended_name.lower()
    if intended_name != name and intended_name.isascii():
        message = f"<<{name}>> is not <<{intended_name}>>. Write {intended_name}."
        report.add_warning(command.source_line, command.offset, message)
    if source.isascii():
        return
    masked_source = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), source)
    for pattern, message in _COMMAND_RULES:
        match = pattern.search(masked_source)
        if match:
            report.add_warning(command.source_line, command.offset + match.start(), message)
