"""One piece of work after another, shared between this process and its helpers.

ALE holds the GIL, so the helpers are processes. A piece takes a millisecond or two and its result
decides what comes next, which is too fine-grained for the standard pools.
"""

import multiprocessing
import pickle
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from selectors import EVENT_READ, PollSelector
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from wann_atari.rollout.arena import carry_on

_PIECES_QUEUED_PER_HELPER = 4
_SECONDS_BETWEEN_PAUSES = 1.0


# (brief, piece, meanwhile) -> result. Helpers wait less the more often it calls `meanwhile`.
Worker = TypeVar("Worker", bound=Callable[[Any, Any, Callable[[], None]], Any])


class Crew(Generic[Worker]):
    """`size` processes, this one included, each with a worker of its own."""

    def __init__(self, make_worker: Callable[[], Worker], size: int) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._sent: dict[Connection, deque[Any]] = {}
        self._helpers = []
        self._answers = PollSelector()
        for _ in range(size - 1):
            ours, theirs = context.Pipe()
            helper = context.Process(target=_serve, args=(theirs, make_worker), daemon=True)
            helper.start()
            theirs.close()
            self._sent[ours] = deque()
            self._answers.register(ours, EVENT_READ, ours)
            self._helpers.append(helper)
        self.worker = make_worker()

    def work_through(
        self,
        brief: object,
        pieces: deque[Any],
        finish: Callable[[Any, Any], None],
        pause: Callable[[], None],
    ) -> None:
        """Call `finish(piece, result)` for every piece, in any order. It may add more pieces.

        `brief` goes to every helper once. Pieces must be small, so that sending never blocks.
        """
        if self._sent:
            message = pickle.dumps((True, brief))
            for helper in self._sent:
                helper.send_bytes(message)

        def look_after_helpers() -> None:
            self._collect(finish, patience=0)
            self._hand_out(pieces)

        meanwhile = look_after_helpers if self._sent else carry_on
        while pieces or any(self._sent.values()):
            if pieces:
                piece = pieces.popleft()
                meanwhile()
                finish(piece, self.worker(brief, piece, meanwhile))
            else:
                self._collect(finish, _SECONDS_BETWEEN_PAUSES)
            pause()

    def _collect(self, finish: Callable[[Any, Any], None], patience: float) -> None:
        while ready := self._answers.select(patience):
            for key, _ in ready:
                result = _received(key.data)
                finish(self._sent[key.data].popleft(), result)
            patience = 0

    def _hand_out(self, pieces: deque[Any]) -> None:
        """Idle helpers first. A piece queues behind another only while there are plenty."""
        for depth in range(min(len(pieces), _PIECES_QUEUED_PER_HELPER)):
            for helper, sent in self._sent.items():
                if len(sent) == depth and len(pieces) > depth * len(self._sent):
                    sent.append(pieces.popleft())
                    helper.send((False, sent[-1]))

    def close(self) -> None:
        for connection, helper in zip(self._sent, self._helpers, strict=True):
            connection.close()
            helper.kill()
            helper.join()


def _received(helper: Connection) -> Any:
    try:
        return helper.recv()
    except (EOFError, ConnectionError) as error:
        raise RuntimeError("A helper process died: see above, or it ran out of memory.") from error


def _serve(connection: Connection, make_worker: Callable[[], Worker]) -> None:
    # Slurm and Ctrl-C signal every process. The main one saves its checkpoint, then ends us.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    worker, brief = make_worker(), None
    with threadpool_limits(1), suppress(EOFError, ConnectionError):
        while True:
            is_brief, content = connection.recv()
            if is_brief:
                brief = content
            else:
                connection.send(worker(brief, content, carry_on))
