"""Every setting. The models give the keys and limits; they or `config.yaml` the descriptions."""

import inspect
from collections.abc import Iterator
from itertools import takewhile
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from annotated_types import Ge, Gt, Le, Lt, MaxLen
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from docgen import CHECKOUT
from docgen.text import escaped, required, sentence, table
from wann_atari.observations.registry import CODINGS
from wann_atari.settings.agents import BaselineAgent, Baselines
from wann_atari.settings.descriptions import KeyPath, config_entries
from wann_atari.settings.load import MAX_FILE_BYTES, RESOLVED_FILE, RESOLVED_ROOM
from wann_atari.settings.model import StudySettings
from wann_atari.settings.values import LAYOUT_NAMES, MAX_DEFINED_AGENTS, MAX_NAME_LENGTH
from wann_atari.settings.yaml_text import MAX_DEPTH, MAX_VALUES

Model = type[BaseModel]
_REMEDY = "a comment on its line in config.yaml, or a Field(description=...)"


def blocks() -> Iterator[str]:
    yield "# Settings"
    yield (
        "The defaults are the full study, as in [`config.yaml`](../../config.yaml)."
        " [Change the settings](../how-to/settings.md) says where to write your own."
        " `NAME` stands for a name that you choose."
    )
    yield from sections(StudySettings, (), "", {})
    yield "## Presets"
    yield table(["Preset", "Study"], _presets())
    yield "## Other limits"
    yield (
        f"- A settings file: {MAX_FILE_BYTES // 1000} kB, {MAX_DEPTH} levels, and {MAX_VALUES:,}"
        f" values once its aliases are expanded. A `{RESOLVED_FILE}` may be {RESOLVED_ROOM} times"
        " as large.\n"
        f"- Agents defined under `wanns`, `baselines` or `methods`: {MAX_DEFINED_AGENTS} each.\n"
        f"- A study's or an agent's name: {MAX_NAME_LENGTH} letters, digits, `_` and `-`, starting"
        " with a letter or digit. The results folder keeps these names for itself:"
        f" {_names(sorted(LAYOUT_NAMES))}."
    )


def sections(model: Model, path: KeyPath, about: str, shown: dict[Model, str]) -> Iterator[str]:
    """A block's table, then those of the blocks in it. `shown` has each model's first place."""
    shown[model] = title = ".".join(path)
    rows, inner = [], []
    for key, field in _fields(model, path).items():
        place = (*path, key)
        nested = list(_nested(field.annotation, place))
        if not nested:
            about_key = required(_description(field, place), ".".join(place), _REMEDY)
            rows.append([f"`{key}`", _default(field, place), _allowed(field, key), about_key])
        for block, block_path in nested:
            if block in shown:
                same = f"takes the keys of `{shown[block]}`"
                rows.append([f"`{key}`", "", same, _description(field, place)])
            else:
                shown[block] = ".".join(block_path)
                inner.append((block, block_path, _description(field, place)))
    if model is Baselines:
        inner.append((BaselineAgent, (*path, "NAME"), ""))
    is_top_level = path[1:] in ((), ("NAME",)) and model is not BaselineAgent
    yield f"{'##' if is_top_level else '###'} `{title}`" if path else "## The study"
    if path and (introduction := _introduction(model, about)):
        yield introduction
    yield table(["Key", "Default", "Allowed", "Meaning"], rows)
    for each in inner:
        yield from sections(*each, shown)


def _fields(model: Model, path: KeyPath) -> dict[str, FieldInfo]:
    """In the order of `config.yaml`. An agent's block leaves the shared keys to `baselines`."""
    order = [each[-1] for each in config_entries() if each[:-1] == path]
    shared = Baselines.model_fields if model is BaselineAgent else {}
    keys = dict.fromkeys([*order, *model.model_fields])
    return {
        key: model.model_fields[key] for key in keys if key in {*model.model_fields} - {*shared}
    }


def _nested(annotation: Any, path: KeyPath) -> Iterator[tuple[Model, KeyPath]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation, path
    elif get_origin(annotation) is dict:
        yield from _nested(get_args(annotation)[1], (*path, "NAME"))
    elif path[-1] == "hyperparameters":
        for algorithm in get_args(BaselineAgent.model_fields["algorithm"].annotation):
            agent = BaselineAgent(algorithm=algorithm)
            yield type(agent.hyperparameters), (*path[:-2], algorithm, path[-1])
    else:
        for each in get_args(annotation):
            yield from _nested(each, path)


def _description(field: FieldInfo, path: KeyPath) -> str:
    shared = path
    for agent in (("wanns", "NAME"), ("linear_cma",)):
        if path[: len(agent)] == agent and len(path) > len(agent) + 1:
            shared = path[len(agent) :]  # an agent's own key means what the study's does
    entry = config_entries().get(shared)
    return field.description or (entry.comment if entry else "")


def _introduction(model: Model, about: str) -> str:
    """The setting's description stands in for the first paragraph of the model's docstring."""
    paragraphs = inspect.cleandoc(model.__doc__ or "").split("\n\n")
    if about:
        paragraphs[0] = sentence(about)
    return escaped("\n\n".join(paragraphs))


def _default(field: FieldInfo, path: KeyPath) -> str:
    if entry := config_entries().get(path):
        return f"`{entry.value}`"
    if field.is_required():
        return "required"
    return f"`{_as_typed(field.get_default(call_default_factory=True))}`"


def _as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_typed, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return _number(value) if isinstance(value, int | float) else str(value)


def _number(value: float) -> str:
    if value == 2**63:
        return "2⁶³"
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if value >= 10_000 and value % size == 0:
            return f"{value // size}{suffix}"
    return f"{value:.3g}" if value % 1 else str(int(value))


def _allowed(field: FieldInfo, key: str) -> str:
    if key == "ram_inputs":
        return _names(CODINGS.by_name)
    return _values(field.annotation, field.metadata)


def _values(annotation: Any, constraints: list[Any]) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        own = [each for extra in arguments[1:] for each in getattr(extra, "metadata", [extra])]
        return _values(arguments[0], [*own, *constraints])
    if origin in (Union, UnionType):
        kinds = [_values(each, constraints) for each in arguments if each is not NoneType]
        return " or ".join(dict.fromkeys(kinds))
    if origin is Literal:
        return _names(arguments)
    last = {type(each): each for each in constraints}
    if origin in (tuple, list):
        most = f" of up to {last[MaxLen].max_length}" if MaxLen in last else ""
        return f"a list{most}: {_values(arguments[0], [])}"
    if annotation in (int, float):
        return _range(last)
    if annotation is bool:
        return "`true`, `false`"
    return "a mapping" if origin is dict else "text" if annotation is str else "any value"


def _range(bounds: dict[type, Any]) -> str:
    low = high = ""
    if Ge in bounds:
        low = _number(bounds[Ge].ge)
    if Gt in bounds:
        low = f"above {_number(bounds[Gt].gt)}"
    if Le in bounds:
        high = _number(bounds[Le].le)
    if Lt in bounds:
        high = f"below {_number(bounds[Lt].lt)}"
    if low and high:
        return f"{low} to {high}"
    return f"from {low}" if low else f"up to {high}" if high else "a number"


def _names(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _presets() -> Iterator[list[str]]:
    for path in sorted((CHECKOUT / "presets").glob("*.yaml")):
        lines = path.read_text(encoding="utf-8").splitlines()
        comment = " ".join(line[2:] for line in takewhile(lambda line: line[:2] == "# ", lines))
        about = required(comment, f"The preset {path.stem}", "a comment at its top")
        yield [f"[`{path.stem}`](../../presets/{path.name})", about]
