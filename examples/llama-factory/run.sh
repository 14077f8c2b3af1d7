#!/bin/sh
# Usage: run.sh dense|experts
# Fine-tunes a tiny model with LLaMA-Factory on Belay; with no argument, only installs. The first
# run installs it into $LLAMA_FACTORY_DIR (default: build/llama-factory), over the PyTorch of
# examples/pytorch. It needs `eval "$(belay env)"` beforehand.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
venv=${LLAMA_FACTORY_DIR:-$here/../../build/llama-factory}
torch_venv=${TORCH_NPU_DIR:-$here/../../build/torch-npu}

packages_of() {
  "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

if ! cmp -s "$here/requirements.txt" "$venv/installed.txt"; then
  "$here/../pytorch/run.sh"
  echo "Installing LLaMA-Factory into $venv." >&2
  python3 -m venv "$venv"
  packages_of "$torch_venv" >"$(packages_of "$venv")/torch-npu.pth"
  "$venv/bin/python" -m pip install --quiet -r "$here/requirements.txt"
  cp "$here/requirements.txt" "$venv/installed.txt"
fi
[ $# -gt 0 ] || exit 0
exec "$venv/bin/python" "$here/fine_tune.py" "$@"
