"""Several environments stepped together, here or in a helper process. Imports no torch."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from numpy.typing import NDArray

from wann_atari.atari.env import AtariEnv, Position

Makers = Sequence[Callable[[], AtariEnv]]
Transition = tuple[NDArray, float, bool, dict[str, Any]]


class Lanes:
    """`ask` for one of the private methods, with an argument for each lane; then `answer`."""

    def __init__(self, makers: Makers) -> None:
        self._environments = [make() for make in makers]

    def ask(self, request: str, arguments: Sequence[Any]) -> None:
        self._work = map(getattr(self, f"_{request}"), self._environments, arguments)

    def answer(self) -> list[Any]:
        return list(self._work)

    def close(self) -> None:
        """Nothing to free."""

    def _reset(self, env: AtariEnv, _: None) -> NDArray:
        return env.reset()[0]

    def _step(self, env: AtariEnv, action: int) -> Transition:
        """A step as Stable-Baselines3's vector environments report it."""
        observation, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            info |= {"terminal_observation": observation, "TimeLimit.truncated": truncated}
            observation, _ = env.reset()
        return observation, reward, terminated or truncated, info

    def _position(self, env: AtariEnv, _: None) -> Position:
        return env.position()

    def _go_to(self, env: AtariEnv, position: Position) -> NDArray:
        return env.go_to(position)


class RemoteLanes:
    """`Lanes` in a process of their own, since ALE holds the GIL."""

    def __init__(self, makers: Makers) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, makers), daemon=True)
        self._process.start()
        theirs.close()

    def ask(self, request: str, arguments: Sequence[Any]) -> None:
        with suppress(ConnectionError):  # `answer` reports it
            self._connection.send((request, arguments))

    def answer(self) -> list[Any]:
        try:
            return self._connection.recv()
        except (EOFError, ConnectionError) as error:
            raise RuntimeError("An emulator's process died, perhaps for lack of memory.") from error

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.join()


def _serve(connection: Connection, makers: Makers) -> None:
    # The main process still needs us for its checkpoint when Slurm signals the whole job.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    lanes = Lanes(makers)
    with suppress(EOFError, ConnectionError):
        while True:
            lanes.ask(*connection.recv())
            connection.send(lanes.answer())
