"""The engine that a job gets."""

import logging
from typing import Literal

from wann_atari.atari.emulator import UNRESTORABLE_GAMES
from wann_atari.rollout.arena import Arena
from wann_atari.rollout.plain import PlainArena, Rules
from wann_atari.rollout.shared import SharedArena

log = logging.getLogger(__name__)


def open_arena(engine: Literal["shared", "plain"], rules: Rules, processes: int = 1) -> Arena:
    if engine == "shared" and rules.game in UNRESTORABLE_GAMES:
        log.warning("%s cannot be forked exactly, so its rollouts run unshared.", rules.game)
        engine = "plain"
    return SharedArena(rules, processes) if engine == "shared" else PlainArena(rules, processes)
