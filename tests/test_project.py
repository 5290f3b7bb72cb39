"""Lists that must agree, though they live in different files."""

import re
import tomllib

from ruamel.yaml import YAML
from studies import CHECKOUT


def names(requirements):
    return {re.split("[=<>]", each)[0].lower().replace("_", "-") for each in requirements}


DEPENDENCIES = names(
    tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
)


def test_every_dependency_has_a_tested_version():
    assert names((CHECKOUT / "constraints.txt").read_text().splitlines()) >= DEPENDENCIES


def test_the_conda_environment_has_every_dependency_of_a_job():
    *_, pip = YAML(typ="safe").load(CHECKOUT / "envs/main.yaml")["dependencies"]
    assert names(pip["pip"][1:]) == {each for each in DEPENDENCIES if "snakemake" not in each}


def test_links_in_the_docs_lead_somewhere():
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
