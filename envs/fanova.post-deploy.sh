#!/usr/bin/env bash
# conda-forge's pyrfr imports, but fails in use: it must be built with the pinned swig.
set -euo pipefail
python -m pip install --constraint "$WANN_ATARI_CONSTRAINTS" --no-build-isolation pyrfr fanova
