"""The generated references match the code, and the manual's links and paths lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def test_the_references_are_fresh():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["references"]().items():
        assert path.read_text("utf-8") == text, f"{path.name} is stale. Run: python docs/generate.py"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_architecture_names_files_that_exist():
    names = re.findall(r"`([\w/]+(?:\.pyi?|/))`", prose(DOCS / "architecture.md"))
    folders = (ROOT, ROOT / "coalval", ROOT / "plugins")
    assert names and not [name for name in names if not any((folder / name).exists() for folder in folders)]
