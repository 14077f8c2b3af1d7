#!/bin/sh
# Usage: run.sh [--format F16|Q8_0|Q4_0] [--flash-attention] [--cpu] [--verbose] [PROMPT]
# Runs llama.cpp's Ascend back end on Belay. The first run installs llama-cpp-python and converts a
# model, both into $LLAMA_DIR (default: build/llama). It needs `eval "$(belay env)"` beforehand.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
LLAMA_DIR=${LLAMA_DIR:-$here/../../build/llama}
export LLAMA_DIR
python=$LLAMA_DIR/venv/bin/python

if [ -z "${ASCEND_TOOLKIT_HOME:-}" ]; then
  # shellcheck disable=SC2016 # the user is to type this
  echo 'error: no Ascend toolkit is selected; first run: eval "$(PREFIX/bin/belay env)"' >&2
  exit 2
fi

if ! cmp -s "$here/requirements.txt" "$LLAMA_DIR/installed.txt"; then
  echo "Installing llama-cpp-python into $LLAMA_DIR/venv; compiling it takes minutes." >&2
  python3 -m venv "$LLAMA_DIR/venv"
  # The package's own list of libraries misspells ggml-cann, and so leaves it out of this folder.
  libraries=-DCMAKE_INSTALL_LIBDIR:PATH=llama_cpp/lib
  # pip's cache ignores CMAKE_ARGS, so it may hold a wheel built for another back end.
  CMAKE_ARGS="-DGGML_CANN=on -DLLAVA_BUILD=off $libraries ${CMAKE_ARGS:-}" \
    "$python" -m pip install --quiet --no-cache-dir -r "$here/requirements.txt"
  cp "$here/requirements.txt" "$LLAMA_DIR/installed.txt"
fi

"$python" "$here/convert.py" "$LLAMA_DIR"
exec "$python" "$here/generate.py" "$@"
