"""Statements that are put off whole: copied into the functions that use them, or moved to a new module."""

import ast
import itertools
import re
import sys
from collections import defaultdict
from dataclasses import dataclass

from ..plan.needs import Needs, Work
from ..reading.scopes import Function, Import, Read, always_bound, is_repeatable
from ..reading.sites import ModuleSites, Site
from ..reading.source import LINE, last_line, last_of, parent_of, top_of
from .clauses import Clause, clause_of, write_imports
from .draft import GAPS, Draft, close_gaps, indented

MAX_COPIED_LINES = 24  # in all


@dataclass
class NewModule:
    name: str
    library: str
    sites: list[Site]


def is_copied(site: Site, sites: ModuleSites, deferred: set[Site]) -> bool:
    """A short `try: import ...` can run again at each call, and reads best where it is needed."""
    statement = site.statement
    users = [read for read in site.users if sites.owner[read] is not site]
    lines = last_line(statement) - statement.lineno + 1
    if site.exported or lines * len({read.place.function for read in users}) > MAX_COPIED_LINES:
        return False
    names = {*site.names, *(read.name for read in site.reads)}
    if not users or any(read.place.when != "later" or sites.owner[read] in deferred for read in users):
        return False
    if any(names & read.place.variables.keys() for read in users):
        return False
    if any(other in deferred and other is not site for read in site.reads for other in sites.providers[read]):
        return False
    return isinstance(statement, ast.Try | ast.If) and is_repeatable(statement)


def plan_modules(sites: ModuleSites, moved: list[Site], needs: Needs, dropped: set[str]) -> list[NewModule]:
    """One for each library, as long as no statement reads another's."""
    libraries: dict[Site, str] = {}
    for site in moved:
        cost: dict[str, float] = defaultdict(float)
        for name in dropped.intersection(needs.reach([Work(site)], ())):
            cost[top_of(name)] += needs.weights.get(name, 0)
        others = cost.keys() - sys.stdlib_module_names - {top_of(sites.module.name)}
        libraries[site] = max(sorted(others), key=cost.__getitem__, default="deferred")
    for site in moved:
        for other in (other for read in site.reads for other in sites.providers[read] if other in libraries):
            old, new = libraries[site], libraries[other]
            libraries = {each: new if library == old else library for each, library in libraries.items()}
    source, found = sites.module.source, []
    for library in dict.fromkeys(libraries.values()):
        stem = "init" if source.is_package else last_of(source.name).strip("_")
        names = (
            f"{source.package}._{stem}_{library.strip('_').lower()}{n if n > 1 else ''}"
            for n in itertools.count(1)
        )
        name = next(name for name in names if not needs.references.package.is_taken(name))
        found.append(NewModule(name, library, [site for site in moved if libraries[site] == library]))
    return found


def name_home(new: NewModule, sites: ModuleSites) -> str:
    """What the moved code calls the module that it came from; nothing if a function hides that module."""
    name = sites.module.name
    if sites.observed.values.get(parent_of(name), {}).get(last_of(name), name) != name:
        return ""
    words = {
        word for site in new.sites for word in re.findall(r"\w+", sites.module.source.text_of(site.statement))
    }
    return last_of(name) if last_of(name) not in words else f"{last_of(name).strip('_')}_module"


def may_be_set(read: Read, new: NewModule, sites: ModuleSites) -> bool:
    """A function must go on seeing what users or tests assign to the old module's variables."""
    providers = [site for site in sites.providers[read] if not site.binding]
    is_plain = sites.module.source.text_of(read.node).startswith(read.name)  # an f-string may misplace it
    if read.place.when != "later" or not providers or not is_plain or read.name.startswith("__"):
        return False
    site = providers[-1]
    is_own_class = isinstance(site.statement, ast.ClassDef) and site in new.sites
    return not is_own_class and (site not in new.sites or read.name in site.exported)


def write_module(new: NewModule, sites: ModuleSites, draft: Draft) -> str:
    source = sites.module.source
    clauses, typed, text = set[Clause](), set[Clause](), ""
    only_typed = {
        binding.asname or top_of(binding.name)
        for node in ast.walk(source.tree)
        if isinstance(node, Import)
        for binding in node.names
    } - sites.binders.keys()
    home = name_home(new, sites)
    for site in new.sites:
        through_home = [read for read in site.reads if home and may_be_set(read, new, sites)]
        first, last = source.with_comments(site.statement), last_line(site.statement)
        begin, end = source.starts[first - 1], source.starts[last]
        cuts = [begin, *sorted({source.span(read.node)[0] for read in through_home}), end]
        moved = f"{home}.".join(source.text[a:b] for a, b in itertools.pairwise(cuts))
        is_definition = isinstance(site.statement, Function | ast.ClassDef)
        text += GAPS[2 if text or is_definition else 1]
        text += "".join(line.rstrip("\r\n") + "\n" for line in LINE.findall(moved))
        if through_home:
            clauses.add(Clause("import", source.name + f" as {home}" * (home != source.name)))
        for read in (read for read in site.reads if read not in through_home):
            providers = [other for other in sites.providers[read] if other not in new.sites]
            if providers and all(other.binding for other in providers):
                clauses.update(clause_of(other, read.name) for other in providers)
            elif providers or (read.name in only_typed and not read.local):
                (clauses if providers else typed).add(Clause(source.spell(source.name), read.name))
    if typed:
        clauses.add(Clause("typing", "TYPE_CHECKING"))
        text = f"{GAPS[1]}if TYPE_CHECKING:\n{indented(write_imports(draft, typed), source.indent)}{text}"
    defined = [s.statement.name for s in new.sites if isinstance(s.statement, Function | ast.ClassDef)]
    if defined:
        text += f"{GAPS[2]}# Pickles and documentation know them by their public home.\n"
        text += "".join(f"{name}.__module__ = {draft.quoted(source.name)}\n" for name in defined)
    heading = itertools.takewhile(lambda line: line.startswith("#"), source.lines)
    head = "".join(
        line.rstrip("\r\n") + "\n" for line in heading if "coding" not in line and line[:2] != "#!"
    )
    what = "waits for its first use" if new.library == "deferred" else f"needs {new.library}"
    head += f'{GAPS[1]}"""The part of {source.name} that {what}."""\n{GAPS[1]}'
    if sites.module.scopes.quotes_annotations:
        head += f"from __future__ import annotations\n{GAPS[1]}"
    return close_gaps(head + write_imports(draft, clauses) + text).replace("\n", source.newline)


def import_moved(site: Site, name: str, home: str, draft: Draft) -> Clause | str:
    """A name that the statement may leave unbound must fail where it is used, and no sooner."""
    home = site.module.name if name in site.exported else home  # where it may have been assigned since
    clause = Clause(draft.source.spell(home), name)
    if name in always_bound([site.statement]):
        return clause
    indent = draft.source.indent
    return f"try:\n{indented(write_imports(draft, [clause]), indent)}except ImportError:\n{indent}pass\n"
