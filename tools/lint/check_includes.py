"""Checks that includes run one way. The rules are the table in docs/architecture.md itself."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^">]+)[">]')
LIBRARIES = {"absl": "Abseil", "boost": "Boost.DLL", "toml++": "toml++", "xxhash.h": "xxHash"}
PLUGIN_HEADERS = {"context", "interface", "log", "plugin", "result", "tensor", "value"}


def read_rules() -> dict[str, set[str]]:
    """For each folder, the words of its row's last cell."""
    rows = re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {folder: {word.strip(" `") for word in allowed.split(",")} for folder, allowed in rows}


def classify(name: str, file: Path) -> str | None:
    """What the table calls the included file; None if any folder may include it."""
    first = name.split("/")[0]
    if first == "lazyplug":
        for_plugins = Path(name).stem in PLUGIN_HEADERS or "/detail/" in name
        return "plugin headers" if for_plugins else "public headers"
    for base in (file.parent, ROOT / "core", ROOT / "tools", ROOT / "plugins", ROOT):
        if (base / name).is_file():
            return "/".join((base / name).resolve().relative_to(ROOT).parts[:2])
    return LIBRARIES.get(first)


def violations(file: Path, rules: dict[str, set[str]]) -> Iterator[str]:
    parts = file.relative_to(ROOT).parts
    own = "/".join(parts[:2])
    allowed = rules.get(own, rules.get(parts[0]))
    if allowed is None:
        yield f"{own} has no row in docs/architecture.md"
        return
    if own == "core/include" and (file.stem in PLUGIN_HEADERS or file.parent.name == "detail"):
        allowed = {"plugin headers"}
    elif "public headers" in allowed:
        allowed = allowed | {"plugin headers"}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if (found := INCLUDE.match(line)) and (kind := classify(found[1], file)) not in {None, own, *allowed}:
            yield f"{'/'.join(parts)}:{number}: {own} may not include {kind} ({found[1]})"


def main() -> int:
    rules = read_rules()
    files = [
        file
        for folder in ("core", "plugins", "tools/plugcheck", "examples")
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in {".c", ".h", ".cpp", ".hpp"} and "build" not in file.relative_to(ROOT).parts
    ]
    found = [violation for file in files for violation in violations(file, rules)]
    print(*found, f"{len(found)} wrong includes in {len(files)} files", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
