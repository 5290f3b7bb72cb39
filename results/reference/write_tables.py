"""Write a kept study's tables from its scores and records: `write_tables.py SETTINGS...`.

The pipeline would first train the baselines again, since their models are too large to keep.
"""

import sys
from pathlib import Path

from wann_atari.report.results import load_study
from wann_atari.report.tables.catalogue import all_tables
from wann_atari.report.tables.formats import write_all
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan

if __name__ == "__main__":
    plan = Plan(load_settings(*map(Path, sys.argv[1:])), Path("results/reference"))
    write_all(all_tables(load_study(plan.outline, plan.folder)), plan.folder / "tables")
