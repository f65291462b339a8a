"""The compiler's passes, from files to a checked program. One run reports every error."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from t2sfsm.collector import pause_collector
from t2sfsm.yarn.compiler.functions import Signature
from t2sfsm.yarn.compiler.ids import assign_line_ids, assign_node_keys
from t2sfsm.yarn.compiler.inference import infer_types
from t2sfsm.yarn.compiler.markup_checks import check_line_markup
from t2sfsm.yarn.compiler.parser.nodes import parse_nodes
from t2sfsm.yarn.compiler.tree import DialogueLine, Expression, Jump, Program
from t2sfsm.yarn.compiler.typos import check_typos
from t2sfsm.yarn.errors import Report, SourceLine, YarnError, format_suggestion
from t2sfsm.yarn.files.text import read_source_lines

MAX_SMART_VARIABLE_HEIGHT = 100
MAX_SMART_VARIABLE_SIZE = 10_000


def parse_files(paths: Iterable[Path], report: Report) -> Program:
    """Parse the scripts and assign their line ids, without any semantic check."""
    program = Program()
    for path in paths:
        try:
            parse_nodes(read_source_lines(path), program, report)
        except YarnError as error:
            report.add_exception(error)
    assign_line_ids(program, report)
    return program


@pause_collector()
def compile_program(
    paths: list[Path], signatures: Mapping[str, Signature], report: Report
) -> Program:
    """Return the program of the scripts, which can run only if `report` then has no error."""
    program = parse_files(paths, report)
    if not program.nodes and not report.diagnostics:
        message = "There are no nodes. Begin one with `title: Start`."
        report.add_error(SourceLine(paths[0]), 0, message)
    assign_node_keys(program, report)
    infer_types(program, signatures, report)
    _check_smart_variables(program.smart_variables, report)
    for statement in program.iterate_statements():
        if isinstance(statement, Jump):
            _check_jump_target(statement.target, program, report)
    check_typos(program, report)
    for line in program.lines_by_id.values():
        if line.shadowed_id:
            _check_shadow(line, program, report)
        check_line_markup(line.template, line.source_line, report)
    return program


def _check_jump_target(target: Expression, program: Program, report: Report) -> None:
    """A missing node may be unwritten or in another file, so only a typo is an error."""
    name = target.value
    if not isinstance(name, str) or name in program.entry_points:
        return
    closest_name = report.find_closest_name(name, program.entry_points)
    hint = format_suggestion(closest_name) or " Write it, or load its file too."
    message = f"There is no node {name}.{hint}"
    if closest_name and _is_typo(name, closest_name):
        report.add_error(target.source_line, target.offset, message)
    else:
        report.add_warning(target.source_line, target.offset, message)


def _is_typo(typed: str, title: str) -> bool:
    """Return whether only case, one lowercase letter or a transposition differs.

    So `Day2` is not a typo of `Day1`, nor `EndB` of `EndA`.
    """
    if typed.lower() == title.lower():
        return True
    while typed and typed[0] == title[:1]:
        typed, title = typed[1:], title[1:]
    while typed and typed[-1] == title[-1:]:
        typed, title = typed[:-1], title[:-1]
    is_single_edit = max(len(typed), len(title)) == 1 or (len(typed) == 2 and typed == title[::-1])
    return is_single_edit and (typed + title).isalpha() and (typed + title).islower()


def _check_shadow(line: DialogueLine, program: Program, report: Report) -> None:
    original = program.lines_by_id.get(line.shadowed_id)
    if original is None or not original.is_tagged:
        message = f"No line has #{line.shadowed_id}, which this line shadows."
    elif line.values or original.values:
        message = "A shadow line and its original cannot contain {expressions}."
    elif line.template.lstrip() != original.template.lstrip():
        message = f"A shadow line needs the same text as {original.source_line}."
    else:
        return
    report.add_error(line.source_line, line.offset, message)


def _check_smart_variables(definitions: Mapping[str, Expression], report: Report) -> None:
    """Report cycles, and definitions that would be too deep or too large if expanded."""
    dependencies = {
        name: [part.name for part in value.list_subexpressions() if part.name in definitions]
        for name, value in definitions.items()
    }
    sorter = TopologicalSorter(dependencies)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"{cycle[0]} depends on itself: {' -> '.join(cycle)}."
        report.add_exception(definitions[cycle[0]].make_error(message))
    heights: dict[str, int] = {}
    sizes: dict[str, int] = {}
    for ready_names in iter(sorter.get_ready, ()):
        for name in ready_names:
            value, used_names = definitions[name], dependencies[name]
            heights[name] = value.height + max((heights[used] for used in used_names), default=0)
            sizes[name] = len(value.list_subexpressions()) + sum(sizes[used] for used in used_names)
            if heights[name] > MAX_SMART_VARIABLE_HEIGHT or sizes[name] > MAX_SMART_VARIABLE_SIZE:
                limits = f"{MAX_SMART_VARIABLE_HEIGHT} levels or {MAX_SMART_VARIABLE_SIZE:,} terms"
                problem = f"With the smart variables that it reads, {name} is over {limits}."
                report.add_exception(value.make_error(f"{problem} Store part of it with <<set>>."))
            else:
                sorter.done(name)
