"""The example plugin installs beside coalval in a new environment, and does what its tutorial shows."""

import doctest
import io
import os
import re
import shlex
import shutil
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "coalval-airport"
TUTORIAL = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a program of an environment that holds the two wheels, and borrows only their dependencies."""
    home, uv = tmp_path_factory.mktemp("third_party"), shutil.which("uv")
    venv.create(home / "env", with_pip=not uv, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars=dict.fromkeys(["base", "platbase"], str(home / "env")))
    variables = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"} | {"COLUMNS": "80"}

    def call(program, *arguments):
        command = [shutil.which(program, path=paths["scripts"]), *map(str, arguments)]
        ran = subprocess.run(command, cwd=home, env=variables, capture_output=True, encoding="utf-8")
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    builders = [WheelBuilder(str(source)) for source in (ROOT, EXAMPLE)]
    wheels = [wheel for each in builders for wheel in each.build(directory=str(home), versions=["standard"])]
    installer = (
        [uv, "pip", "install", "--no-cache", "--python", str(home / "env")] if uv else ["pip", "install"]
    )
    call(*installer, "--no-index", "--no-deps", *wheels)
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    for name in ("runway.csv", "test_airport.py"):
        shutil.copy(EXAMPLE / name, home)
    return call


def test_the_examples_own_test_passes_on_the_installed_copies(run):
    job = "import coalval, test_airport as t; t.test_the_plugin_conforms(); print(coalval.__file__)"
    assert "site-packages" in Path(run("python", "-c", job).strip()).parts


def test_each_stretch_of_runway_is_shared_equally_by_those_who_need_it(run):
    rows = pd.read_csv(io.StringIO(run("coalval", "airport", "runway.csv", "--format", "csv")))
    fees = rows.set_index("player")["value"][["glider", "turboprop", "jet", "freighter"]]
    np.testing.assert_allclose(fees, np.cumsum([12 / 4, 24 / 3, 24 / 2, 40 / 1]))


def test_help_lists_the_command_without_loading_numpy(run):
    job = "import sys; from coalval.cli.app import app; app(['--help'], standalone_mode=False); print(*sys.modules)"
    words = run("python", "-c", job).split()
    assert "airport" in words and "numpy" not in words


def test_the_tutorials_commands_print_what_it_shows(run):
    blocks = re.findall(r"^```shell-session\n(.*?)^```", TUTORIAL, re.S | re.M)
    sessions = [session.partition("\n") for block in blocks for session in block.split("$ ")[1:]]
    assert sessions
    for command, _, shown in sessions:
        printed = run(*shlex.split(command))
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, printed, flags), printed


def test_the_tutorial_shows_the_examples_files_as_they_are():
    shown = dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', TUTORIAL, re.S | re.M))
    files = [path for pattern in ("**/*.py", "*.toml", "*.csv") for path in EXAMPLE.glob(pattern)]
    assert shown == {path.relative_to(EXAMPLE).as_posix(): path.read_text("utf-8") for path in files}
