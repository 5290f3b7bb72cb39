"""The checks of a study's settings that need to know its methods and codings."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from wann_atari.core.errors import UserError
from wann_atari.methods.method import Method
from wann_atari.methods.registry import definitions, observations_of
from wann_atari.settings.agents import LINEAR
from wann_atari.settings.hints import hint
from wann_atari.settings.model import GameSettings, Settings
from wann_atari.settings.problems import checked, refusal
from wann_atari.settings.values import as_list

RESERVED_NAMES = ("blind", "wann_motif", "wann_motif_finetuned")


def check_agents(settings: Settings) -> None:
    overridden = [(game, own) for game, own in settings.games.items() if own is not settings.study]
    for game, own in [("", settings.study), *overridden]:
        within = ("overrides", game) if game else ()
        try:
            _check_game(own, within, settings.study.study)
        except ValueError as error:
            raise refusal([f"overrides.{game}: {error}" if game else str(error)]) from None
    _check_report(settings)


def _check_report(settings: Settings) -> None:
    every_game = (settings.study, *settings.games.values())
    listed = [agent for own in every_game for agent in own.agents]
    # A game that is not run just now keeps the agents that its overrides give it.
    for block in settings.study.overrides.values():
        listed += map(str, cast(list[object], as_list(block.get("agents", []))))
    defined = {agent for own in every_game for agent, _ in definitions(own)}
    try:
        settings.study.report.check(dict.fromkeys(listed), defined)
    except ValueError as error:
        raise refusal([f"report.{error}"]) from None


def _check_game(settings: GameSettings, within: tuple[str, ...], study: str) -> None:
    from wann_atari.observations.registry import coding_named  # loads NumPy

    defined = list(definitions(settings))
    _check_names(defined, study)
    for place, name in _named_codings(settings):
        try:
            coding_named(name)
        except UserError as error:
            raise ValueError(f"{place}.ram_inputs: {error}".lstrip(".")) from None
    methods = dict(defined)
    _check_sweeps(settings)
    for agent in settings.methods:
        _check_block(settings, agent, methods.get(agent), within)
    for agent in settings.agents:
        if agent not in methods:
            raise ValueError(f"agents: there is no agent {agent!r}; {hint(agent, methods)}")
        methods[agent].check(settings, agent)
    if not any(observations_of(methods[agent], settings, agent) for agent in settings.agents):
        raise ValueError(
            f"no agent among {', '.join(settings.agents)} runs on {settings.observations[0]!r}:"
            " change 'observations'"
        )


def _check_sweeps(settings: GameSettings) -> None:
    swept = {setting for point in settings.sweep_points.values() for setting in point.values}
    for setting in sorted(swept) if settings.budget.for_all else ():
        if setting.rpartition(".")[2] == "steps":
            raise ValueError(f"`budget.applies_to: all` would replace the swept {setting}")


def _check_names(defined: list[tuple[str, Method]], study: str) -> None:
    # Folders that differ in case alone are one folder on some systems.
    uses = Counter(name.lower() for name, _ in defined)
    for name, method in defined:
        if method.is_family and name.lower() in RESERVED_NAMES:
            raise ValueError(
                f"the name {name!r} is reserved for a built-in agent: call yours my_{name}, in its"
                f" block and in 'agents'. To keep its runs, add 'renamed_from: {name}' to that"
                f" block, and rename each folder results/{study}/<game>/<observation>/{name} to"
                f" my_{name} (a WANN's {name}_finetuned to my_{name}_finetuned)"
            )
    for name, _ in defined:
        if uses[name.lower()] > 1:
            raise ValueError(f"two agents are defined under the name {name!r}")


def _check_block(
    settings: GameSettings, agent: str, method: Method | None, within: tuple[str, ...]
) -> None:
    block = settings.methods[agent]
    if block.module:
        return
    if method is None:
        raise ValueError(f"methods.{agent}: give it a 'module', such as {agent}.py")
    if method.Options is None:
        raise ValueError(f"methods.{agent}: {agent} is built in, and takes no settings here")
    checked(method.Options, block.options, within=(*within, "methods", agent, "options"))


def _named_codings(settings: GameSettings) -> Iterator[tuple[str, str]]:
    if settings.ram_inputs is not None:
        yield "", settings.ram_inputs
    yield "evolution", settings.evolution.ram_inputs
    if codings := (settings.importance.space or {}).get("ram_inputs"):
        yield from (("importance.space", str(name)) for name in codings.choices)
    for name, wann in settings.wanns.items():
        yield f"wanns.{name}.evolution", wann.evolution.ram_inputs
    if settings.linear_cma.ram_inputs is not None:
        yield LINEAR, settings.linear_cma.ram_inputs
    for name, point in settings.sweep_points.items():
        if point.agent == LINEAR:
            yield f"sweep.{LINEAR}", settings.linear_inputs_of(name)
    yield "baselines", settings.baselines.ram_inputs
    for name, baseline in settings.baselines.agents.items():
        yield f"baselines.{name}", baseline.ram_inputs
    for name, block in settings.methods.items():
        yield f"methods.{name}", block.ram_inputs
