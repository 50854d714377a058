"""Checkpoints and workers follow a script into its helpers, however it imports them."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
import coalval as cv
{statement}

def worth(members):
    return {call} * len(members)

if __name__ == "__main__":
    print(cv.value(cv.FunctionGame(worth, 3), **eval(sys.argv[1])).value.sum().round(9))
"""
IMPORTS = [
    ("lazy from kit.units import scale", "scale()"),
    ("lazy import front", "front.scale()"),
    ("lazy import kit.units", "kit.units.scale()"),
    ("lazy import kit.units, kit.broken", "kit.units.scale()"),
    ("import kit.units", "kit.units.scale()"),
    ("import bare.units", "bare.units.scale()"),
]


def project(folder, statement, call, scale):
    for package in (folder / "kit", folder / "bare"):
        package.mkdir(exist_ok=True)
        (package / "units.py").write_text(f"lazy import math\ndef scale(): return math.sqrt({scale**2})")
    (folder / "kit/__init__.py").touch()
    (folder / "kit/broken.py").write_text("import not_installed")
    (folder / "front.py").write_text("lazy from kit.units import scale")
    (folder / "main.py").write_text(SCRIPT.format(statement=statement, call=call))


def run(folder, **options):
    command = [sys.executable, "-B", "main.py", repr(options)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.stdout.strip() or done.stderr


@pytest.mark.parametrize(("statement", "call"), IMPORTS)
def test_a_changed_helper_is_refused(tmp_path, statement, call):
    project(tmp_path, statement, call, 2)
    assert run(tmp_path, checkpoint="c") == run(tmp_path, checkpoint="c") == "6.0"
    project(tmp_path, statement, call, 3)
    assert "other code" in run(tmp_path, checkpoint="c")


def test_an_absent_library_that_is_never_used_does_no_harm(tmp_path):
    project(tmp_path, "lazy import not_installed", "(2 if sys.argv else not_installed.scale())", 2)
    assert run(tmp_path, checkpoint="c") == "6.0"


@pytest.mark.parametrize(("statement", "call"), IMPORTS)
def test_workers_receive_the_helper(tmp_path, statement, call):
    project(tmp_path, statement, call, 2)
    assert run(tmp_path, workers=2) == "6.0"
