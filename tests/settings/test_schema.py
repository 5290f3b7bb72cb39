"""The schema that `init` writes accepts what the loader accepts, and marks the usual mistakes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from support.cli import CHECKOUT
from wann_atari.core.errors import UserError
from wann_atari.settings.descriptions import config_entries
from wann_atari.settings.load import check_settings, load_settings
from wann_atari.settings.schema import settings_schema
from wann_atari.settings.values import merge
from wann_atari.settings.yaml_text import parse_yaml
from wann_atari.study.resolved import resolved_text

SCHEMA = settings_schema()
DEFAULTS = load_settings().source
FILES = [
    CHECKOUT / "config.yaml",
    *(path for folder in ("presets", "examples") for path in CHECKOUT.glob(f"{folder}/*.yaml")),
    *CHECKOUT.glob("tests/stored/*/settings.yaml"),
    *CHECKOUT.glob("results/reference/*/settings.yaml"),
]
SPELLINGS = (
    *("2", "'2'", "2.0", "2k", "1.5 K", "1e3", "1E+3", "1_000", "1,000", "1 000", "0x10", "10M"),
    *("0.5", ".5", "'0.5'", "1e-4", "true", "False", "yes", "OFF", "y", "0", "1"),
    *("", "null", "~", "none", "None", "ram", "qbert", "2024", "ram, image", "[8, 4]", "8, 4"),
)


def mistakes(text):
    return [
        error.message for error in Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(text))
    ]


def test_init_links_a_valid_schema_and_says_how_to_link_a_kept_config(tmp_path, call):
    assert "For an editor" not in call("init", tmp_path)
    config = tmp_path / "config.yaml"
    [link] = re.findall(r"\A# yaml-language-server: \$schema=(\S+)\n", config.read_text())
    schema = json.loads((tmp_path / link).read_text())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(yaml.safe_load(config.read_text()))

    config.write_text("seed: 7\n")
    assert f"$schema={link}" in call("init", tmp_path)
    assert config.read_text() == "seed: 7\n"


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(CHECKOUT)))
def test_every_settings_file_of_ours_is_accepted(path):
    assert mistakes(Path(path).read_text()) == []


def test_a_studys_resolved_settings_are_accepted_in_this_format_only():
    text = resolved_text(DEFAULTS)
    assert mistakes(text) == []
    assert mistakes(text.replace("resolved_format: 1", "resolved_format: 2"))


def test_no_spelling_that_the_loader_accepts_is_marked():
    # Only one setting of each type, as loading takes time.
    def schema_at(path):
        block = SCHEMA
        for key in path:
            block = SCHEMA["$defs"].get(block.get("$ref", "").rpartition("/")[2], block)
            block = block.get("properties", {}).get(key) or {"unknown": key}
        return re.sub(r"[\d.]+", "", str({**block, "description": "", "default": ""}))

    wrongly_marked = []
    for path in {schema_at(path): path for path in config_entries()}.values():
        keys = "\n".join(f"{'  ' * depth}{key}:" for depth, key in enumerate(path))
        for text in (f"{keys} {spelling}" for spelling in SPELLINGS):
            if mistakes(text) and is_loaded(text):
                wrongly_marked.append(text)
    assert wrongly_marked == []


def is_loaded(text):
    try:
        return check_settings(merge(DEFAULTS, parse_yaml(text.encode())))
    except UserError:
        return False


@pytest.mark.parametrize(
    "text",
    [
        "",
        "games: [Q*bert, ALE/Pong-v5]\nagents: wann, ppo",
        "report: {comparisons: [wann vs ppo, {agent: wann, opponent: dqn}], order: ppo}",
        "finetune: {generations: {ram: 1k}}",
        "overrides: {qbert: {evolution: {steps: 20M}}, pong: }",
        "wanns: {wide: {evolution: {population: 128}}, plain: }",
        "baselines: {ppo: {hyperparameters: {n_epochs: 4}}, mine: {like: dqn, steps: 1M}}",
        "methods: {ga: {module: ga.py, options: {any: [1, two]}, resources: {hours: 2}}}",
        "cluster: {account: 1234, cpu_resources: {runtime: 90, mem: 16GB}}",
    ],
)
def test_a_file_with_only_some_keys_is_accepted(text):
    assert load_settings(parse_yaml(text.encode()) or {})
    assert mistakes(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "evolutoin: {}",
        "evolution: {steps: many}",
        "evolution: {population: 1}",
        "evolution: {episode: lives}",
        "protocol: {sticky: 2}",
        "observations: [pixels]",
        "overrides: {qbert: {seed: 1}}",
        "wanns: {wide: {population: 128}}",
        "baselines: {ppo: {hyperparameters: {epochs: 4}}}",
    ],
)
def test_what_the_loader_refuses_is_marked(text):
    assert mistakes(text) and not is_loaded(text)


def test_an_editor_can_suggest_games_and_explain_keys():
    assert "qbert" in SCHEMA["properties"]["games"]["anyOf"][0]["items"]["examples"]
    steps = SCHEMA["$defs"]["Evolution"]["properties"]["steps"]
    assert steps["description"] == config_entries()["evolution", "steps"].comment
