"""All the tables of a study."""

from wann_atari.report.results import Study
from wann_atari.report.tables import comparison, contests, preparation, training
from wann_atari.report.tables.published import published
from wann_atari.report.tables.table import Table


def all_tables(study: Study) -> list[Table]:
    """The comparison for each observation, then every other table that has a row."""
    tables = [
        *(comparison.comparison(study, observation) for observation in study.observations),
        contests.verdicts(study),
        contests.across_games(study),
        contests.improvement(study),
        contests.finetuning(study),
        training.cost(study),
        training.progress(study),
        *(comparison.first_life(study, observation) for observation in study.observations),
        preparation.vae_losses(study),
        preparation.importances(study),
        preparation.interactions(study),
        preparation.selection(study),
        contests.differences(study.games),
        *published(study),
    ]
    return [table for table in tables if table.data]
