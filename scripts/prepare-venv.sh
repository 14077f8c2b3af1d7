#!/bin/sh
# Usage: prepare-venv.sh FOLDER
# Makes FOLDER a Python virtual environment that satisfies tests/requirements.txt.
set -eu

venv=${1:?usage: prepare-venv.sh FOLDER}
requirements=$(dirname "$0")/../tests/requirements.txt

install() {
  "$venv/bin/python" -m pip install --disable-pip-version-check -r "$requirements" "$@"
}

# With no index, this succeeds only if nothing is missing.
if install --no-index >/dev/null 2>&1; then exit 0; fi

cat <<MESSAGE
Installing into $venv: $(grep -v '^#' "$requirements" | xargs)
The conformance tests compare Belay with PyTorch, whose default Linux wheel brings several
gigabytes of CUDA libraries with it. Belay's tests use only NVRTC. To avoid that download, put a
CPU-only build of the same version into a virtual environment and pass VENV=FOLDER to make.
MESSAGE
"$venv/bin/python" -m pip --version >/dev/null 2>&1 || python3 -m venv "$venv"
install --quiet
