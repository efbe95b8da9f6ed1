"""The docs' code is that of the examples, which are compiled and run; and their links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def stripped(text):
    return "\n".join(line.strip() for line in text.splitlines())


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/contributing.md",
        "docs/embedding.md",
        "docs/writing-a-plugin.md",
        "docs/reference/c-host.md",
        "docs/reference/plugin-api.md",
        "docs/reference/registry.md",
    ],
)
def test_each_block_of_code_comes_from_an_example(page):
    blocks = re.findall(
        r"(?:<!-- (\S+) -->\n)?```(?:c|cpp|cmake|toml)\n(.*?)```", (ROOT / page).read_text(), re.S
    )
    assert blocks
    for source, code in blocks:
        assert source, code
        assert stripped(code) in stripped((ROOT / source).read_text())


def test_the_manifest_in_the_reference_is_well_formed(plugcheck, tmp_path):
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs/reference/manifest.md").read_text(), re.S)[1]
    (tmp_path / "sharpen.toml").write_text(text)
    assert plugcheck(tmp_path, "--ignore", "missing-dependency", "--ignore", "no-provider").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_index_lists_every_page():
    listed = {"README.md", *re.findall(r"\(([\w/-]+\.md)\)", (ROOT / "docs/README.md").read_text())}
    assert listed == {str(page.relative_to(ROOT / "docs")) for page in ROOT.glob("docs/**/*.md")}
