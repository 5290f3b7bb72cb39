"""The stored study, and the command as a user calls it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wann_atari.cli import main

CHECKOUT = Path(__file__).parents[1]
STORED = CHECKOUT / "tests/stored/format1"
SETTINGS = str(STORED / "settings.yaml")
GAME = "results/stored/qbert"
# The fewest jobs that end in a report.
FEW_JOBS = """\
agents: [random]
observations: [ram]
evaluation: {episodes: 2, max_frames: 200}
behaviour: {gif_steps: 2}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder: awkwardly named, and with a copy of the stored study."""
    place = tmp_path / "mon étude"
    shutil.copytree(STORED / "results", place / "results")
    monkeypatch.chdir(place)
    return place


@pytest.fixture
def call(capsys):
    """Run the command in this process; gives its output, or its message if it should fail."""

    def run(*arguments, status=0):
        found = main([str(each) for each in arguments])
        said = capsys.readouterr()
        assert found == status, said.err
        return said.err if status else said.out

    return run


def start(*arguments, **options):
    command = [sys.executable, "-m", "wann_atari", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
    return subprocess.Popen(command, text=True, **options)


def contents(place):
    return {path: path.is_file() and path.read_bytes() for path in Path(place).rglob("*")}
