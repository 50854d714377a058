import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from coalval.cli.app import app

ROOT = Path(__file__).parent.parent


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def frame(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def cli(monkeypatch):
    """Run the command line in this process, from the top of the checkout."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, stdin=None):
        arguments = [str(each) for each in arguments]
        monkeypatch.setattr(sys, "argv", ["coalval", *arguments])
        ran = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
        return Ran(ran.exit_code, ran.stdout, ran.stderr)

    return run


@pytest.fixture
def reference():
    """Reference data that lies beside the checkout and does not ship with it."""

    def path(name):
        found = ROOT.parent / "shared" / "data" / name
        return found if found.exists() else pytest.skip(f"{name} is not available")

    return path
