"""`--help` and the manual say the same."""

import functools
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
REFERENCE = ROOT / "docs/reference"
COMMANDS = "check list graph why index stubs new speedup imports importtime lazify rule".split()  # noqa: SIM905
SHARED = ["configuration", "silencing-a-finding", "in-ci"]
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@pytest.fixture(scope="module")
def help_of(plugcheck):
    return functools.cache(lambda *command: plugcheck(*command, "--help").stdout)


def options_in(usage):
    return set(re.findall(r"^ +(?:-h, ?)?(--[a-z-]+)", usage, re.M))


def section(link):
    """The page, or the text under that heading."""
    page, _, anchor = link.partition("#")
    text = (REFERENCE / page).read_text()
    if not anchor:
        return text
    title = anchor.replace("-", " ")
    return re.search(rf"^(#+) {title}\n.*?(?=^(?!\1#)#+ |\Z)", text, re.M | re.S | re.I)[0]


def own_docs(usage):
    return section(re.search(r"docs/reference/(\S+)", usage)[1])


def test_every_command_is_in_the_help_and_in_the_manual(help_of):
    assert re.findall(r"^  ([a-z]+)  ", help_of().split("Commands:")[1], re.M) == COMMANDS
    table = section("plugcheck.md").split("\n\n")[2]
    assert set(re.findall(r"`(?:plugcheck \[?)?([a-z]+)[]` ]", table)) == set(COMMANDS)
    assert help_of().startswith("Examples:\n  plugcheck ")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_begins_with_an_example_that_parses(help_of, project, command):
    heading, *examples = help_of(command).split("\n\n")[0].splitlines()
    assert heading in ("Example:", "Examples:") and examples
    for example in examples:
        program, *words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', example.split(" > ")[0])]
        assert (program, words[0]) == ("plugcheck", command)
        said = project.run(*words).stderr
        assert "--help" not in said and "must be one of" not in said


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_each_option_and_no_other(help_of, command):
    usage = help_of(command)
    docs = own_docs(usage) + "".join(section(f"plugcheck.md#{anchor}") for anchor in SHARED)
    assert options_in(usage) - set(OPTION.findall(docs)) == {"--help"}
    for choices in re.findall(r"^ +--(?:format|language) (\S+)", usage, re.M):
        assert [
            choice for choice in choices.split("|") if not re.search(rf"[` ]{re.escape(choice)}`", docs)
        ] == []
    first_cells = "".join(re.findall(r"^\| (`--.*?) \|", own_docs(usage), re.M))
    assert set(OPTION.findall(first_cells)) <= options_in(usage)


def test_the_manual_names_no_option_that_is_gone(help_of):
    known = {command: options_in(help_of(command)) for command in COMMANDS}
    anywhere = options_in(help_of()).union(*known.values())
    for page in {re.search(r"docs/reference/([\w.]+)", help_of(command))[1] for command in COMMANDS}:
        assert set(re.findall(r"`(--[a-z][a-z-]*)", section(page))) <= anywhere, page
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text = page.read_text().replace("\\\n", " ")
        for command, rest in re.findall(rf"plugcheck ({'|'.join(COMMANDS)}) ([^`\n]*)", text):
            unquoted = re.sub(r"""'[^']*'|"[^"]*"|--use \S+|[#|] .*""", "", rest)
            assert set(OPTION.findall(unquoted)) <= known[command], f"{page.name}: {command} {rest}"
