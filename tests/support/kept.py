"""The runs that `results/reference/` keeps in each game's archive."""

import tarfile
from pathlib import PurePosixPath

from support.cli import CHECKOUT

REFERENCE = CHECKOUT / "results/reference"


def archived_champions(pattern):
    """The runs, such as mone-2023/qbert/ram/wann/0, that match and have a champion."""
    files = []
    for archive in sorted(REFERENCE.glob("*/*/runs.tar.xz")):
        with tarfile.open(archive) as tar:
            files += [PurePosixPath(archive.parts[-3], name) for name in tar.getnames()]
    return [str(file.parent) for file in files if file.match(f"{pattern}/champion.json")]


def unpack(run, into, reference=REFERENCE):
    study, game, *_ = run.split("/")
    with tarfile.open(reference / study / game / "runs.tar.xz") as tar:
        tar.extractall(into / study, filter="data")
    return into / run
