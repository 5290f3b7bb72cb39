"""Notices that an episode repeats itself, so that the wait for the cap need not be emulated."""

from wann_atari.atari.protocol import Episode

# Saving a state costs about as much as a step.
_STEPS_BETWEEN_LOOKS = 32


class IdleWatch:
    """For one episode of an agent whose action depends on the console's state alone."""

    def __init__(self) -> None:
        self._idling_since: tuple[int, int] | None = None
        self._seen: set[bytes] = set()

    def is_looping(self, episode: Episode, action: int) -> bool:
        """Whether one held button has led back to an earlier state, with no reward on the way.

        Sticky actions change nothing while a button is held, so the same steps follow for ever.
        """
        idling_since = (action, episode.last_reward_step)
        if idling_since != self._idling_since or episode.held_action != action:
            self._idling_since = idling_since
            self._seen.clear()
            return False
        if (
            episode.steps % _STEPS_BETWEEN_LOOKS
            or episode.done
            or not (state := episode.emulator.state_identity())
        ):
            return False
        before = len(self._seen)
        self._seen.add(state)
        return len(self._seen) == before
