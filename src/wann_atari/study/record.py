"""The record that ends every job: what was asked, what came out, and what it was made with."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from wann_atari.errors import UserError
from wann_atari.study.files import read_json

RECORD_FORMAT = 1


class Request(BaseModel):
    """All that determines a result."""

    format: int = RECORD_FORMAT
    stage: str
    revision: int
    settings: dict[str, Any]
    upstream: dict[str, str]  # the digest of each file it reads, by the file's path in the study


class Output(BaseModel):
    sha256: str
    size: int


class Record(Request):
    outputs: dict[str, Output]
    steps: dict[str, int]
    details: dict[str, Any]
    seconds: float
    resumes: int
    threads: int
    device: str
    finished: str
    versions: dict[str, str]
    commit: str | None


def read_record(path: Path) -> Record:
    try:
        return Record.model_validate(read_json(path, RECORD_FORMAT))
    except ValidationError as error:
        raise UserError(f"{path} is not a whole record.") from error
