#!/usr/bin/env bash
# Runs the numeric and text tests on the newest Python, which also gets the newest NumPy. Needs micromamba.
# `make newest` calls it.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
micromamba create --quiet --yes --prefix "$scratch/python" --channel conda-forge python=3.15
PATH=$scratch/python/bin:$PATH

# onnxruntime has no build for it yet. So Piper is left out, and faster-whisper comes without its requirements.
python - >"$scratch/requirements.txt" <<'END'
import tomllib
extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]
print(*(each for each in extras["asr"] if not each.startswith(("faster-whisper", "onnxruntime"))), sep="\n")
END
export PIP_QUIET=1 PIP_ROOT_USER_ACTION=ignore
pip install --requirement "$scratch/requirements.txt" --editable '.[learn,plot,test]'
pip install --no-deps faster-whisper
pytest -q -n 2 --dist worksteal tests/{audio,clips,diarization,language,papers,repeats,stories,transcripts}
