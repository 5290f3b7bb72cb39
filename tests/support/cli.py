"""The stored study, and the command as a user calls it."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
STORED = CHECKOUT / "tests/stored/format1"
SETTINGS = str(STORED / "settings.yaml")
TRAINED = CHECKOUT / "tests/stored/format1-workstation"  # WANNs that play well, made on ALE
GAME = "results/stored/qbert"
# Without this capability, root too must obey a file's permissions.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
# The fewest jobs that end in a report.
FEW_JOBS = """\
agents: [random]
observations: [ram]
evaluation: {episodes: 2, max_frames: 200}
behaviour: {gif_steps: 2}
curves: {episodes: 0}
"""


def start(*arguments, **options):
    command = [sys.executable, "-m", "wann_atari", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
    return subprocess.Popen(command, text=True, **options)


def contents(place):
    return {path: path.is_file() and path.read_bytes() for path in Path(place).rglob("*")}
