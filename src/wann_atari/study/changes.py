"""How a job's task has changed, told by the settings that the user wrote.

A task renames settings and derives others: `search.steps` may come from `evolution.steps`,
`importance.steps` or `budget`, and each from an agent's block or a game's overrides.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from wann_atari.jobs.changes import Change, changes_between, in_short, sentence
from wann_atari.jobs.job import Explainer, Job
from wann_atari.methods.importance import IMPORTANCE
from wann_atari.settings import tasks
from wann_atari.settings.agents import LINEAR
from wann_atari.settings.model import Settings
from wann_atari.settings.stages import Mutation
from wann_atari.settings.values import Block

# The block of the settings that each part of a task is taken from.
_BLOCKS = {
    "search": "evolution",
    "pinned": "evolution",
    "defaults": "evolution",
    "analysis": "importance",
    "tuning": "finetune",
    "learner": "baselines",
}
_SET_BY_A_COMMON_BUDGET = ("learner.steps", "training.steps", "total_steps")


class SettingsExplainer(Explainer):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def changed_task(
        self, job: Job, old: Block, changes: list[Change], has_new_inputs: bool
    ) -> str:
        if isinstance(old, tasks.StudyOutline):
            return in_short(_study_changes(changes))
        if isinstance(old, tasks.GameOutline):
            return in_short(_game_changes(changes))
        return in_short(_TaskChanges(self._settings, job, old, changes, has_new_inputs).sentences())

    def changed_inputs(self, job: Job, recorded_paths: Iterable[str]) -> str | None:
        """An importance job's task does not count its trials. The paths of its inputs do."""
        if job.stage is not IMPORTANCE:
            return None
        old = _trial_counts(path.rpartition("/")[0] for path in recorded_paths)
        new = _trial_counts(need.job.folder for need in job.needs.values())
        return "; ".join(sentence(*change) for change in changes_between(old, new)) or None


def _trial_counts(folders: Iterable[str]) -> dict[str, Any]:
    trials = [folder.split("/")[-2:] for folder in folders]
    configs, repeats = {trial[0] for trial in trials}, {trial[-1] for trial in trials}
    return {"importance": {"configs": len(configs), "repeats": len(repeats)}}


class _TaskChanges:
    def __init__(
        self, settings: Settings, job: Job, old: Block, changes: list[Change], has_new_inputs: bool
    ) -> None:
        self._settings, self._explain = settings, job.stage.explain
        self._old, self._new, self._changes = old, job.task, changes
        self._has_new_inputs = has_new_inputs
        self._game = job.folder.partition("/")[0]
        self._own = settings.games[self._game]
        self._agent: str = getattr(job.task, "agent", "")
        # A variant's settings are written in the block of the agent that it varies.
        point = self._own.sweep_points.get(self._agent)
        self._written_as = point.agent if point else self._agent
        self._wann = self._own.wann_of(self._written_as)

    def sentences(self) -> Iterator[str]:
        by_key = {change.key: change for change in self._changes}
        if "kind" in by_key:
            yield "its name stood for another kind of agent"
            return
        for key, old, new in self._changes:
            if key in _SET_BY_A_COMMON_BUDGET and self._own.budget.for_all:
                yield f"{self._place('budget.steps')} gives every agent {self._own.budget.for_all}"
            elif key == "is_strict":
                yield f"{self._place('budget.applies_to')} changed to {self._own.budget.applies_to}"
            elif self._explain and (told := self._explain(self._new, by_key[key])):
                yield told
            elif key == "seed" and self._has_evaluation_seed():
                yield f"{self._place('evaluation.seed')} changed to {self._own.evaluation.seed}"
            elif key in ("seed", "space_seed"):
                yield f"seed changed to {self._settings.study.seed}"
            elif key.startswith("learner.hyperparameters") and "learner.algorithm" in by_key:
                continue  # each algorithm has its own
            elif key in ("generations", "tuning.steps") and "total_steps" in by_key:
                continue  # the budget replaces them
            elif key in ("search.steps", "confirmations_count") and self._has_budget():
                yield from self._budget_changes()
            elif key == "chosen":
                yield "the settings that the importance stage chooses for it changed"
            elif key.startswith("pinned.") and self._selection_changed():
                yield f"{self._place('importance.select')} changed to {self._own.importance.select}"
            else:
                yield sentence(self._setting_behind(key), old, new)

    def _setting_behind(self, key: str) -> str:
        part, _, rest = key.partition(".")
        if isinstance(self._new, tasks.FramesTask) and not rest:
            return self._place(f"vae.{key}")
        if isinstance(self._new, tasks.TrialTask) and key == "search.steps":
            return self._place("importance.steps")
        if isinstance(self._new, tasks.FinetuneTask) and not rest:
            return self._finetuning_setting(key)
        if part == "pinned" and self._own.importance.select != "fixed":
            return self._place(f"wanns.{self._wann}.evolution.{rest}")
        return self._place(f"{_BLOCKS[part]}.{rest}" if part in _BLOCKS else key)

    def _finetuning_setting(self, key: str) -> str:
        if key == "total_steps":
            return self._place("budget.steps")
        own, inherited = self._place(f"finetune.{key}"), self._place(f"evolution.{key}")
        if key == "ram_inputs":
            return inherited
        has_search = self._wann in self._own.wanns
        has_block = has_search or self._written_as == LINEAR
        finetune = self._own.finetune_of(self._agent) if has_block else self._own.finetune
        if getattr(finetune, key, True) is not None:
            return own
        # Unset, it is the search's. So either that has changed, or it was set before.
        if not has_search:
            return f"{inherited} or {own}"
        return inherited if self._has_new_inputs else own

    def _has_evaluation_seed(self) -> bool:
        return isinstance(self._new, tasks.ScoresTask) and self._own.evaluation.seed is not None

    def _has_budget(self) -> bool:
        return any(getattr(task, "confirmations_count", False) for task in (self._old, self._new))

    def _budget_changes(self) -> Iterator[str]:
        old, new = self._old, self._new
        assert isinstance(old, tasks.EvolutionTask) and isinstance(new, tasks.EvolutionTask)
        steps, share = self._place("budget.steps"), self._place("budget.evolution_share")
        if old.budget and new.budget:
            for change in changes_between(old.budget.model_dump(), new.budget.model_dump()):
                yield sentence(steps if change.key == "steps" else share, change.old, change.new)
        elif not new.budget:
            yield f"{steps} is no longer set"
        elif not old.confirmations_count:
            yield sentence(steps, None, new.budget.steps)
        else:  # the first release recorded only their product
            yield f"{steps} or {share} changed"

    def _selection_changed(self) -> bool:
        """`select: fixed` pins every probability. Otherwise only an agent's own are pinned."""
        old, new = (getattr(task, "pinned", {}) for task in (self._old, self._new))
        is_fixed = self._own.importance.select == "fixed"
        if is_fixed:
            return len(old) < len(new)
        return len(old) == len(Mutation.model_fields) and len(old) > len(new)

    def _place(self, setting: str) -> str:
        """Where the value that applies to this job is written."""
        block, _, rest = setting.partition(".")
        places = [setting]
        if block == "baselines":
            places[:0] = (f"baselines.{agent}.{rest}" for agent in self._likenesses())
        elif block in ("evolution", "finetune", "budget") and self._wann in self._own.wanns:
            places.insert(0, f"wanns.{self._wann}.{setting}")
        elif self._written_as == LINEAR and (block == "finetune" or rest == "ram_inputs"):
            places.insert(0, f"{LINEAR}.{setting.removeprefix('evolution.')}")
        if rest == "ram_inputs" and self._own.ram_inputs:
            places[-1] = rest  # which replaces the shared block's
        for place in places:
            for path in (f"overrides.{self._game}.{place}", place):
                if _is_written(self._settings.source, path):
                    return path
        return places[0] if block == "baselines" else setting

    def _likenesses(self) -> Iterator[str]:
        """The baseline, the one that it is `like`, and so on."""
        agents = self._own.baselines.agents
        agent: str | None = self._written_as
        while agent in agents:
            yield agent
            agent = agents[agent].like


def _study_changes(changes: list[Change]) -> Iterator[str]:
    for key, old, new in changes:
        if key == "report.comparisons":
            yield f"{key} changed"
            continue
        if key != "games":
            yield sentence(key, old, new)
            continue
        before, now = ({game["game"]: game for game in games} for games in (old, new))
        if before.keys() != now.keys():
            yield sentence("games", list(before), list(now))
        for game in now:
            if game in before:
                yield from _game_changes(changes_between(before[game], now[game]))


def _game_changes(changes: Iterable[Change]) -> Iterator[str]:
    for key, old, new in changes:
        if key.startswith(("protocol.", "evaluation.")):
            yield sentence(key, old, new)
        elif key == "runs":
            for change in changes_between(_lists_behind(old), _lists_behind(new)):
                if change.key in ("agents", "observations"):
                    yield sentence(*change)
                elif change.old and change.new:
                    yield sentence("replicates", change.old, change.new)


def _lists_behind(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        "agents": sorted({run["agent"] for run in runs}),
        "observations": sorted({run["observation"] for run in runs}),
        "replicates": {run["agent"]: run["replicate"] + 1 for run in runs},
    }


def _is_written(source: Any, path: str) -> bool:
    for key in path.split("."):
        if not isinstance(source, Mapping) or key not in source:
            return False
        source = source[key]
    return True
