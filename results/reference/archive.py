"""The archive that holds one game's kept records, champions and curves."""

import io
import tarfile
from collections.abc import Mapping
from pathlib import Path

from wann_atari.core.files import atomic

ARCHIVE = "runs.tar.xz"


def unpacked(archive: Path) -> dict[str, bytes]:
    if not archive.exists():
        return {}
    with tarfile.open(archive) as tar:
        return {each.name: file.read() for each in tar if (file := tar.extractfile(each))}


def pack(files: Mapping[str, bytes], archive: Path) -> None:
    """Without times or owners, so that the same runs give the same bytes."""
    with atomic(archive) as temporary, tarfile.open(temporary, "w:xz") as tar:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
