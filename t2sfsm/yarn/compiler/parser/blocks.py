"""The recursive descent parser of a node's body."""

from collections.abc import Callable
from functools import partial

from t2sfsm.yarn.compiler.parser import statements
from t2sfsm.yarn.compiler.parser.expressions import Tokens
from t2sfsm.yarn.compiler.parser.indentation import Item, make_item, scan_items
from t2sfsm.yarn.compiler.parser.lines import (
    is_line_end,
    parse_dialogue_line,
    parse_guard,
    skip_hashtags,
)
from t2sfsm.yarn.compiler.tree import (
    Branch,
    DialogueLine,
    Enumeration,
    Guard,
    If,
    LineGroup,
    Options,
    Program,
    Return,
    Statement,
)
from t2sfsm.yarn.compiler.values import BOOL, NUMBER, STRING
from t2sfsm.yarn.errors import Report, SourceLine, YarnError

MAX_NESTING = 64

_OPENERS = frozendict({
    "elseif": "if", "else": "if", "endif": "if",
    "endonce": "once", "case": "enum", "endenum": "enum",
})  # fmt: skip
_CONTINUATIONS = frozendict({"if": ("elseif", "else"), "once": ("else",)})


class _NestingLimitError(Exception):
    pass


def parse_body(source_lines: list[SourceLine], program: Program, report: Report) -> list[Statement]:
    """Return a node's top-level statements, and add its declarations and enums to `program`."""
    try:
        return _BodyParser(source_lines, program, report).parse_block(0, (), 0)
    except _NestingLimitError:
        return []


class _BodyParser:
    def __init__(self, source_lines: list[SourceLine], program: Program, report: Report) -> None:
        self.program = program
        self.report = report
        self.items = scan_items(source_lines, report)[::-1]  # a stack, with the next item on top

    def add_error(self, location: Item | Enumeration, message: str) -> None:
        self.report.add_error(location.source_line, location.offset, message)

    def has_next(self, level: int, *kinds: str) -> bool:
        return bool(self.items) and self.items[-1].level >= level and self.items[-1].kind in kinds

    def parse_block(self, level: int, closers: tuple[str, ...], depth: int) -> list[Statement]:
        """Parse statements up to one of `closers`, or to the end of the arrow body at `level`."""
        block: list[Statement] = []
        while self.items:
            item = self.items[-1]
            if item.level < level or item.kind in closers:
                break
            if depth > MAX_NESTING:
                problem = f"Blocks are nested more than {MAX_NESTING} deep."
                self.add_error(item, f"{problem} Move this part to its own node.")
                raise _NestingLimitError
            statement: Statement | None
            if item.kind == "":
                statement = self.parse_line(item.offset)
            elif item.kind == "->":
                statement = self.parse_options(level, depth, block)
            elif item.kind == "=>":
                branches = self.parse_arrow_group(level, depth)
                source = _join_sources(branches)
                statement = LineGroup(item.source_line, item.offset, source, branches)
            elif item.kind in _CONTINUATIONS:
                statement = self.parse_conditional(level, closers, depth)
            else:
                statement = self.parse_command(item)
            if statement is not None:
                block.append(statement)
        return block

    def parse_line(self, offset: int) -> DialogueLine | None:
        item = self.items.pop()
        try:
            line = parse_dialogue_line(item.source_line, offset)
        except YarnError as error:
            self.report.add_exception(error)
            return None
        line.template = item.paragraph_indent + line.template
        return line

    def parse_keyword[T](self, parse_content: Callable[[Tokens], T]) -> T | None:
        """Parse a keyword's statement. After an error, report it and skip the rest of the line."""
        item = self.items.pop()
        tokens = Tokens(item.source_line, item.content_offset)
        try:
            result = parse_content(tokens)
            self.push_remainder(item, tokens.expect_closing_token(">>"))
        except YarnError as error:
            self.report.add_exception(error)
            return None
        return result

    def push_remainder(self, item: Item, end: int) -> None:
        """Make the statement that follows a command on the same line, if any, the next item."""
        offset = skip_hashtags(item.source_line.text, end)
        if not is_line_end(item.source_line.text, offset):
            self.items.append(make_item(item.source_line, offset, item.level))

    def parse_command(self, item: Item) -> Statement | None:
        offset, kind = item.offset, item.kind
        match kind:
            case "<<":
                return self.parse_host_command()
            case "set":
                return self.parse_keyword(partial(statements.parse_assignment, start=offset))
            case "call":
                return self.parse_keyword(partial(statements.parse_call, start=offset))
            case "jump" | "detour":
                parse = partial(statements.parse_jump, start=offset, is_detour=kind == "detour")
                return self.parse_keyword(parse)
            case "return" | "stop":
                statement = Return(item.source_line, offset, f"<<{kind}>>", kind == "stop")
                return self.parse_keyword(lambda tokens: statement)
            case "declare":
                declaration = self.parse_keyword(statements.parse_declaration)
                if declaration:
                    self.program.declarations.append(declaration)
            case "enum":
                self.parse_enum(item)
            case _:
                self.items.pop()
                self.add_error(item, f"This <<{kind}>> has no open <<{_OPENERS[kind]}>>.")
        return None

    def parse_host_command(self) -> Statement | None:
        item = self.items.pop()
        try:
            command = statements.parse_host_command(item.source_line, item.offset)
        except YarnError as error:
            self.report.add_exception(error)
            return None
        self.push_remainder(item, item.offset + len(command.normalized_source))
        return command

    def parse_enum(self, opener: Item) -> None:
        enum_parser = self.parse_keyword(statements.EnumParser)
        while self.has_next(0, "case"):
            if enum_parser:
                self.parse_keyword(enum_parser.parse_case)
            else:
                self.items.pop()
        self.parse_end_command(opener, 0)
        if enum_parser:
            self.add_enum(enum_parser.enum)

    def add_enum(self, enum: Enumeration) -> None:
        enums = self.program.enums
        if enum.name in (NUMBER, STRING, BOOL):
            self.add_error(enum, f"{enum.name} is a built-in type. Rename the enum.")
        elif not enum.cases:
            self.add_error(enum, f"The enum {enum.name} needs at least one <<case>>.")
        elif enum.name in enums:
            self.add_error(enum, f"{enum.name} is also defined at {enums[enum.name].source_line}.")
        else:
            enums[enum.name] = enum

    def parse_end_command(self, opener: Item, level: int) -> None:
        closer = f"end{opener.kind}"
        if self.has_next(level, closer):
            self.parse_keyword(lambda tokens: None)
            return
        hint = f"Add <<{closer}>>"
        if level:
            hint += ", indented under the same option"
        self.add_error(opener, f"This <<{opener.kind}>> never ends. {hint}.")

    def parse_conditional(self, level: int, outer_closers: tuple[str, ...], depth: int) -> If:
        opener = self.items[-1]
        continuations = _CONTINUATIONS[opener.kind]
        closers = tuple({*outer_closers, *continuations, f"end{opener.kind}"})
        branches: list[Branch] = []
        is_after_else = False
        while not branches or self.has_next(level, *continuations):
            item = self.items[-1]
            if is_after_else:
                self.add_error(item, f"This <<{item.kind}>> follows an <<else>>.")
            is_after_else = item.kind == "else"
            guard, source = self.parse_keyword(partial(_parse_clause, item)) or (None, "")
            branches.append(Branch(guard, source, self.parse_block(level, closers, depth + 1)))
        self.parse_end_command(opener, level)
        return If(opener.source_line, opener.offset, _join_sources(branches), branches)

    def parse_options(self, level: int, depth: int, block: list[Statement]) -> Options:
        """Parse an option group. A line at the end of `block` is moved into it as its prompt."""
        first = self.items[-1]
        branches = self.parse_arrow_group(level, depth)
        options = Options(first.source_line, first.offset, _join_sources(branches), branches)
        if not block:
            return options
        previous = block[-1]
        follows_blank_line = first.group_break_level <= first.level and not first.is_detached
        if isinstance(previous, Options) and follows_blank_line:
            problem = "An empty line precedes this option, so it begins another menu."
            hint = "Remove the empty line, or put a line of dialogue between the two."
            self.report.add_warning(first.source_line, first.offset, f"{problem} {hint}")
        if isinstance(previous, DialogueLine):
            block.pop()
            previous.tags += ("lastline",)
            options.prompt = previous
            options.normalized_source = f"{previous.normalized_source}\n{options.normalized_source}"
        return options

    def parse_arrow_group(self, level: int, depth: int) -> list[Branch]:
        """Parse consecutive items with the same arrow, each with its indented body."""
        branches = []
        arrow = self.items[-1].kind
        while True:
            item = self.items[-1]
            line = self.parse_line(item.content_offset)
            body = self.parse_block(item.level + 1, (), depth + 1)
            if line is not None:
                branches.append(Branch(line.guard, f"{arrow} {line.normalized_source}", body, line))
                line.guard = None
                if arrow == "=>":
                    body.insert(0, line)
            if not self.has_next(level, arrow) or self.items[-1].group_break_level <= item.level:
                return branches


def _parse_clause(item: Item, tokens: Tokens) -> tuple[Guard | None, str]:
    """Return the guard and source of an `if`, `elseif`, `else` or `once` statement."""
    guard = None
    if item.kind == "once":
        guard = parse_guard(tokens)
        guard.once = True
    elif item.kind != "else":
        guard = Guard((tokens.parse_expression(),))
    elif tokens.text == "if":
        raise item.source_line.make_error(item.offset, "Write <<elseif …>> as one word.")
    return guard, item.source_line.text[item.offset : tokens.end]


def _join_sources(branches: list[Branch]) -> str:
    return "\n".join([branch.normalized_source for branch in branches])
