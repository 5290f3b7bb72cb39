"""Single values as people type them, and the base of every settings block."""

import difflib
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_STEPS = 10**10
MAX_NAME_LENGTH = 64
LAYOUT_NAMES = frozenset(
    {"controls", "figures", "frames", "image", "importance", "logs", "partial", "ram"}
    | {"reference", "replaced", "tables", "vae"}
)
_NUMBER = re.compile(r"([-+]?\d+(?:\.\d*)?(?:e[-+]?\d{1,3})?) ?([kmb]?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([, ]\d{3})+")
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def nearest(word: object, choices: Iterable[str]) -> str:
    """The choice that is spelt most like `word`."""
    by_spelling = {choice.lower(): choice for choice in choices}
    return by_spelling[difflib.get_close_matches(str(word)[:100].lower(), by_spelling, 1, 0)[0]]


def parse_count(value: object) -> int:
    """Read `10M`, `1e7`, `10_000_000` and `10,000,000` as the same whole number."""
    text = str(value).strip().lower().replace("_", "")
    if _THOUSANDS.fullmatch(text):
        text = re.sub("[, ]", "", text)
    match = _NUMBER.fullmatch(text) if len(text) < 40 else None
    number = Decimal(match[1]) * _SUFFIXES[match[2]] if match else None
    if number is None or number != int(number):
        raise ValueError(f"{str(value)[:40]!r} is not a whole number such as 500, 250k, 10M or 1e7")
    return int(number)


def as_list(value: object) -> object:
    """Let one item, or several with commas between them, stand for a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


def check_name(name: str) -> str:
    """Refuse a study or agent name that could not safely be a folder, a cell or a label."""
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise ValueError(
            f"{name[:80]!r} cannot be a folder's name: use up to {MAX_NAME_LENGTH} letters, digits,"
            " '_' and '-', and start with a letter or digit"
        )
    if name.lower() in LAYOUT_NAMES:
        raise ValueError(f"{name!r} is a name that the results folder uses itself: choose another")
    return name


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} is not a number")
    return value


def merge(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `overlay` over `base`: mappings merge, and everything else is replaced."""
    merged = dict(base)
    for key, value in overlay.items():
        if isinstance(merged.get(key), Mapping) and isinstance(value, Mapping | None):
            # A heading with nothing under it reads as None, and changes nothing.
            merged[key] = merge(merged[key], value or {})
        elif key == "generations" and key in merged and isinstance(value, Mapping):
            # One number stood for both observations, and still does for the one not named.
            merged[key] = {"ram": merged[key], "image": merged[key], **value}
        else:
            merged[key] = value
    return merged


Count = Annotated[int, BeforeValidator(parse_count)]
Steps = Annotated[Count, Field(ge=1, le=MAX_STEPS)]
Real = Annotated[float, BeforeValidator(_not_a_truth_value)]
Probability = Annotated[Real, Field(ge=0, le=1)]
Name = Annotated[str, AfterValidator(check_name)]
Replicates = Annotated[Count, Field(ge=1, le=100)]
Episodes = Annotated[Count, Field(ge=1, le=10_000)]
OneOrMany = BeforeValidator(as_list)


class Block(BaseModel):
    """An immutable group of settings that refuses keys it does not know."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: object) -> object:
        if data is None:
            return {}
        if not isinstance(data, Mapping):
            return data
        if cls.model_config["extra"] == "forbid":
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(unknown_key(key, cls.model_fields))
        # Snakemake's --config hands over `null` as text.
        return {key: None if value in ("null", "None") else value for key, value in data.items()}


def unknown_key(key: object, known: Iterable[str]) -> str:
    return f"there is no setting {str(key)[:80]!r}; did you mean {nearest(key, known)!r}?"
