"""Every example in the README and the manual runs, and prints what the page shows."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def sessions(page):
    """Each ``$ command`` with what it prints. A line of ``...`` stands for any lines."""
    for block in blocks(page, "console"):
        for session in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = session.replace("\\\n", "").partition("\n")
            yield shlex.split(command.rpartition("&&")[2]), shown


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_commands(page, cli):
    for command, shown in sessions(page):
        assert command[0].endswith("coalval")
        ran = cli(*command[1:])
        assert doctest.OutputChecker().check_output(shown, ran.out or ran.err, doctest.ELLIPSIS), (
            ran.out + ran.err
        )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name
)
def test_python(page, cli):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted and not outcome.failed


def test_the_example_in_each_commands_help_runs(cli):
    from coalval.cli.app import app, typer

    group = typer.main.get_command(app)
    for name in group.list_commands(None):
        example = " ".join(group.get_command(None, name).help.partition("Example:")[2].split())
        assert cli(*shlex.split(example)[1:]).status == 0, name


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example_scripts(script):
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert ran.returncode == 0 and ran.stdout, ran.stderr
