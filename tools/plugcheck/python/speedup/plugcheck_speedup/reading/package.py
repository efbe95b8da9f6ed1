"""The package's modules, and what each name in them leads to."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .scopes import Binding, Read, Scopes, find_bindings
from .source import Source, within

# Importing these would run a program or need a test runner.
NOT_LIBRARY = re.compile(
    r"(^|\.)(__main__|setup|conftest|tests?|test_\w+|\w+_test|examples?|benchmarks?|scripts|demos?)(\.|$)"
)
MAX_SOURCE_BYTES = 4 << 20


class Module:
    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name
        self.scopes = Scopes(source)
        self.bindings: dict[str, list[Binding]] = defaultdict(list)  # in the order of the file
        for binding in find_bindings(source.tree.body):
            self.bindings[binding.name].append(binding)
        self.stars = self.bindings.pop("*", [])
        self.bindings = dict(self.bindings)

    def imported(self, binding: Binding) -> str:
        """The dotted name that an import asks for, such as `a.b` for `import a.b` or `from a import b`."""
        assert binding.alias
        if isinstance(binding.statement, ast.ImportFrom):
            return f"{self.source.absolute(binding.statement)}.{binding.alias.name}"
        return binding.alias.name

    def dotted(self, read: Read) -> str | None:
        """What a read stands for, if only imports bind its name."""
        bindings = [read.local] if read.local else self.bindings.get(read.name, [])
        binding = next((binding for binding in bindings if binding.alias), None)
        if binding is None or binding.alias is None:
            return None
        is_root = isinstance(binding.statement, ast.Import) and not binding.alias.asname
        return ".".join([read.name if is_root else self.imported(binding), *read.chain])


class Package:
    def __init__(self, name: str, folder: Path, loaded: set[str]) -> None:
        """`loaded` has the modules that the uses load."""
        self.name, self.folder = name, folder
        self.modules: dict[str, Module] = {}
        self.importable: list[str] = []
        self.unread: dict[str, str] = {}  # paths of loaded modules, with the cause
        self.tests: list[Path] = []
        for path, module in sorted(python_files(folder, name)):
            relative = path.relative_to(folder).as_posix()
            if module not in loaded and NOT_LIBRARY.search(module.removeprefix(name)):
                self.tests.append(path)
                continue
            self.importable.append(module)
            try:
                if path.stat().st_size > MAX_SOURCE_BYTES:
                    raise ValueError(f"it is larger than {MAX_SOURCE_BYTES >> 20} MiB")
                self.modules[module] = Module(Source(relative, module, path.read_bytes()))
            except (SyntaxError, ValueError, RecursionError) as error:
                if module in loaded:
                    self.unread[relative] = str(error)

    def is_taken(self, module: str) -> bool:
        """Whether it has a module of this name on a file system that ignores case."""
        return module.casefold() in map(str.casefold, self.importable)

    def owns(self, module: str) -> bool:
        return within(module, self.name)


def python_files(folder: Path, package: str) -> Iterator[tuple[Path, str]]:
    for parent, folders, files in os.walk(folder):
        folders[:] = filter(str.isidentifier, folders)
        parts = [package, *Path(parent).relative_to(folder).parts]
        for stem in (file[:-3] for file in files if file.endswith(".py") and file[:-3].isidentifier()):
            if stem not in folders or not Path(parent, stem, "__init__.py").exists():
                yield Path(parent, stem + ".py"), ".".join(parts + [stem] * (stem != "__init__"))
