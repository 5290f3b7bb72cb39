"""The jobs in which the referee plays a finished run."""

from wann_atari.jobs.cost import Cost
from wann_atari.methods.costs.games import pace_of, played_on
from wann_atari.methods.costs.learners import TORCH_LOADING_SECONDS
from wann_atari.methods.method import Trait
from wann_atari.settings.tasks import BehaviourTask, ScoresTask

_STEPS_PER_SECOND = {"ram": 2200, "image": 1000}
_CONSOLE_SPEED_UP = 5  # a step at a time, with the agent in Python
_ACTIONS = 18
# Weights that press the same buttons share an episode.
_PLAYS_OF_SIX_WEIGHTS, _PLAYS_OF_A_SWEEP = 4, 6
_GIF_SECONDS_PER_STEP, _GIF_MB_PER_STEP = 0.004, 0.001


def scores_cost(task: ScoresTask, traits: Trait) -> Cost:
    evaluation, pace = task.evaluation, pace_of(task)
    if Trait.CHANCE_LEVEL in traits:
        steps = evaluation.episodes * pace.capped(pace.episode, evaluation.max_frames)
    elif Trait.CHOSEN_ON_VALIDATION in traits:
        choosing = _ACTIONS * evaluation.validation_episodes / validation_speed_up(task)
        steps = (evaluation.episodes + choosing) * pace.capped(pace.held, evaluation.max_frames)
    else:
        plays = _PLAYS_OF_SIX_WEIGHTS if Trait.SHARED_WEIGHTS in traits else 1
        steps = evaluation.episodes * plays * pace.trained(evaluation.max_frames)
    return Cost(playing_seconds(task, traits, steps), disk_mb=0.02)


def behaviour_cost(task: BehaviourTask, traits: Trait) -> Cost:
    behaviour, max_frames, pace = task.behaviour, task.evaluation.max_frames, pace_of(task)
    episode, steps = pace.trained(max_frames), 0.0
    if Trait.CONTROL not in traits:
        # With its input frozen, an agent that draws no lots holds one button.
        frozen = episode if Trait.SAMPLES_ACTIONS in traits else pace.capped(pace.held, max_frames)
        steps += min(behaviour.frozen_episodes, task.evaluation.episodes) * (frozen + 2 * episode)
    if Trait.SHARED_WEIGHTS in traits:
        steps += behaviour.sweep_episodes * _PLAYS_OF_A_SWEEP * episode
    shown = min(behaviour.gif_steps, episode)
    seconds = playing_seconds(task, traits, steps) + shown * _GIF_SECONDS_PER_STEP
    return Cost(seconds, disk_mb=shown * _GIF_MB_PER_STEP)


def validation_speed_up(task: ScoresTask) -> float:
    """Of episodes that give no final score, and so may be played on the console."""
    return _CONSOLE_SPEED_UP if played_on(task) == "console" else 1


def playing_seconds(task: ScoresTask, traits: Trait, steps: float) -> float:
    """To load a run, and to have it play so many steps."""
    needs_torch = task.observation == "image" or Trait.SAMPLES_ACTIONS in traits
    loading = TORCH_LOADING_SECONDS if needs_torch else 1
    return loading + steps / _STEPS_PER_SECOND[task.observation or "ram"]
