"""From a set of deferred sites to every edit that it takes, in those modules and in others."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..observed import Effect
from ..plan.needs import Needs, Node, Work
from ..plan.planner import Planner
from ..plan.registries import key_looked_up
from ..reading.package import Module
from ..reading.scopes import Read
from ..reading.sites import Site
from ..reading.source import last_of, parent_of, within
from .draft import Draft
from .editing import Editing, Orders, Style
from .editor import edit_module
from .moves import is_copied, plan_modules, write_module

MAX_NAMED_FILLERS = 3  # of a table; with more, reading it imports all that was put off
HELPERS = Path(__file__).parent.parent / "helpers"


@dataclass
class Patch:
    deferred: set[Site]
    texts: dict[str, str] = field(default_factory=dict)  # by path, within the package's folder
    files: dict[str, bytes] = field(default_factory=dict)
    hidden_names: set[tuple[str, str]] = field(default_factory=set)  # imports that are no longer globals
    libraries: set[str] = field(default_factory=set)  # for which something waits
    works: dict[str, Site] = field(default_factory=dict)  # by "module:function"
    guarded: dict[str, list[str]] = field(default_factory=dict)  # tables, and the arguments that fill them

    def add(self, path: str, text: str, encoding: str = "utf-8") -> None:
        self.texts[path], self.files[path] = text, text.encode(encoding)


class Builder:
    def __init__(
        self,
        planner: Planner,
        guards: dict[str, list[tuple[Module, ast.expr]]],
        fetches_submodule: Callable[[str], bool],
    ) -> None:
        self.planner, self.guards, self.fetches_submodule = planner, guards, cache(fetches_submodule)
        self.needs: Needs = planner.needs
        self.observed, self.package = self.needs.observed, self.needs.references.package
        self.top = self.package.name
        self.clashes: dict[Site, tuple[str, str, str]] = {}
        self.needed: dict[str, list[str]] = {}  # for a module, others whose import it relied on unawares
        self.names_helper, self.hooks_helper = map(self.name_helper, ["_lazy_names", "_import_hooks"])
        self.old_top = self.needs.reach([self.top], ())
        self.old_loads = cache(lambda module: self.needs.reach([module], (), self.old_top))
        self.passages = self.find_passages()

    def name_helper(self, stem: str) -> str:
        """An earlier run may have added it, and a formatter gone over it since."""
        words = (HELPERS / f"{stem}.py").read_text().partition("\n")[0].strip('"')
        for number in itertools.count(1):
            name = f"{self.top}.{stem}{number if number > 1 else ''}"
            module = self.package.modules.get(name)
            if words in module.source.text if module else not self.package.is_taken(name):
                break
        return name

    def find_passages(self) -> dict[str, list[tuple[str, Read]]]:
        """By submodule: the reads that pass through it, as `a.b.c` does, with no import that names it."""
        passages = defaultdict(list)
        for name, sites in self.needs.modules.items():
            for read in (
                read for read in sites.module.scopes.reads if read.chain and read.place.when != "never"
            ):
                bindings = [read.local] if read.local else [site.binding for site in sites.providers[read]]
                if read.local:
                    bindings = list(read.place.variables[read.name])
                named = [sites.module.imported(binding) for binding in bindings if binding and binding.alias]
                for owner, key, module in self.needs.references.steps(sites.module, read):
                    if module == f"{owner}.{key}" and not any(within(other, module) for other in named):
                        passages[module].append((name, read))
        return passages

    def build(self, deferred: set[Site]) -> Patch:
        patch = Patch(deferred)
        if not deferred:
            return patch
        needs = self.needs
        new_top = needs.reach([self.top], deferred)
        new_loads = cache(lambda module: needs.reach([module], deferred, new_top))

        def is_lost(module: str, after: str) -> bool:
            """Whether importing `after` loaded the module, and no longer does."""
            if module in new_top or module in new_loads(after):
                return False
            return module in self.old_top or module in self.old_loads(after)

        kept = [needs.reach([use.name], deferred) for use in self.planner.uses]
        always = set.intersection(*kept)
        dropped = {name for name in self.observed.loads if name not in always}
        orders: dict[str, Orders] = defaultdict(Orders)
        for name in sorted({site.module.name for site in deferred}):
            sites = needs.modules[name]
            own = orders[name].deferred = [site for site in sites.sites if site in deferred]
            moved = [
                site for site in own if site.kind == "statement" and not is_copied(site, sites, deferred)
            ]
            orders[name].early = needs.asked_early.intersection(own)
            orders[name].new_modules = plan_modules(sites, moved, needs, dropped)
        for site in (site for site in deferred if site.is_star and site.source in always):
            if site.source in orders and any(other.exported for other in orders[site.source].deferred):
                orders[site.module.name].delegated.add(site)
        for name, modules in self.needed.items():
            orders[name].needed = modules
        self.keep_submodules(orders, deferred, is_lost)
        self.keep_effects(orders, patch, dropped, lambda actor, holder: actor in new_top | new_loads(holder))

        wraps = {site for site in deferred if site.mark and self.observed.decorators[site.mark] == {"wraps"}}
        has_typing = "typing" in always or "typing" in self.observed.preloaded
        style = Style(self.names_helper, self.hooks_helper, has_typing, wraps, self.clashes)
        for name, order in sorted(orders.items()):
            self.edit(patch, Editing(needs.modules[name], order, style))
        patch.libraries |= {site.mark.library for site in deferred if site.mark}
        return patch

    def edit(self, patch: Patch, editing: Editing) -> None:
        source = editing.source
        if (text := edit_module(editing)) != source.text:
            patch.add(source.path, text, source.encoding)
        patch.works |= {f"{source.name}:{name}": site for name, site in editing.works.items()}
        for site in [*editing.removed, *editing.orders.deferred]:
            patch.hidden_names |= {(source.name, name) for name in site.names if name not in site.exported}
        for new in editing.orders.new_modules:
            path = Path(source.path).with_name(last_of(new.name) + ".py").as_posix()
            patch.add(path, write_module(new, editing.sites, Draft(source)))
        for name, stem in (self.names_helper, "_lazy_names"), (self.hooks_helper, "_import_hooks"):
            if name in editing.helpers and name not in self.package.modules:
                patch.add(last_of(name) + ".py", (HELPERS / f"{stem}.py").read_text())

    def keep_submodules(
        self, orders: dict[str, Orders], deferred: set[Site], is_lost: Callable[[str, str], bool]
    ) -> None:
        """`a.b` works once anything has imported a.b. It must go on working when that import is put off."""
        for module in self.observed.loads:
            parent, child = parent_of(module), last_of(module)
            sites = self.needs.modules.get(parent)
            relying = [(name, read) for name, read in self.passages.get(module, ()) if is_lost(module, name)]
            if sites is None:
                if relying and not self.is_fetched(module):
                    for name, read in relying:
                        if not self.comes_with(name, read, module, deferred):
                            orders[name].implied.append((read, module))
            elif relying or is_lost(module, parent):
                value = self.observed.values.get(parent, {}).get(child)
                is_public = "._" not in module or child in self.observed.listed.get(parent, ())
                if value is not None and value != module:
                    orders[parent].hidden.add(child)
                elif (relying or is_public) and not sites.final(child) and not self.serves(module):
                    orders[parent].children.add(child)

    def serves(self, module: str) -> bool:
        """Whether its parent imports it when asked for it."""
        return parent_of(module) in self.observed.lazy and self.fetches_submodule(module)

    def is_fetched(self, module: str) -> bool:
        """Whether going through another package's attributes to the module imports it."""
        name = module
        while (parent := parent_of(name)) and module in self.needs.reach([name], ()):
            if name in self.observed.loads and self.serves(name):
                return True
            name = parent
        return False

    def comes_with(self, name: str, read: Read, module: str, deferred: set[Site]) -> bool:
        sites = self.needs.modules[name]
        starts: list[Node] = [Work(site) for site in sites.providers[read]]
        if read.local:
            starts = [sites.module.imported(read.local)]
        return sites.owner[read] in deferred or module in self.needs.reach(starts, deferred)

    def keep_effects(
        self,
        orders: dict[str, Orders],
        patch: Patch,
        dropped: set[str],
        comes_with: Callable[[str, str], bool],
    ) -> None:
        chain = cache(lambda actor: [site for site in self.needs.chain(actor) if site in patch.deferred])
        fillers: dict[str, set[str]] = defaultdict(set)
        for effect in {(e.actor, e.target, e.mark): e for e in self.planner.effects}.values():
            cut = chain(effect.actor)
            moved = [new.name for new in orders[effect.actor].new_modules] if effect.actor in orders else []
            if effect.target in self.guards:
                fillers[effect.target].update([effect.actor] * bool(cut) + moved)
            elif effect.holder in dropped:
                library = self.library_of(effect, dropped)
                if cut and not comes_with(effect.actor, effect.holder):
                    orders[cut[-1].module.name].hooks[library].add(effect.actor)
                    patch.libraries.add(library)
                if moved and self.planner.site_of(effect) not in patch.deferred:
                    orders[effect.actor].hooks[library].update(moved)
        for target, names in ((target, names) for target, names in fillers.items() if names):
            patch.guarded[target] = sorted(names) if len(names) <= MAX_NAMED_FILLERS else []
            for module, node in self.guards[target]:
                if not module.source.text[: module.source.span(node)[0]].rstrip().endswith(".filled("):
                    key = None if target in self.observed.overwritten else key_looked_up(module, node)
                    orders[module.name].guarded[node] = patch.guarded[target], key

    def library_of(self, effect: Effect, dropped: set[str]) -> str:
        """The outermost package that brings the holder along. Only when that is through can others use it."""
        name = effect.holder
        while (parent := parent_of(name)) in dropped and effect.holder in self.needs.reach([parent], ()):
            name = parent
        return name
