#!/bin/sh
# Usage: run.sh compare [--model NAME] [VLLM OPTION]...   serves, asks, and compares with the CPU
#        run.sh serve NAME [VLLM OPTION]...               is `vllm serve`, on loopback
#        run.sh make_model KIND FOLDER                    writes a model for the first two
# With no argument, only installs. The first run installs vLLM into $VLLM_DIR (default: build/vllm),
# and needs micromamba. It needs `eval "$(belay env)"` beforehand.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
folder=${VLLM_DIR:-$here/../../build/vllm}

fail() {
  echo "error: $1" >&2
  exit 2
}

# shellcheck disable=SC2016 # the user is to type this
[ -n "${ASCEND_TOOLKIT_HOME:-}" ] ||
  fail 'no Ascend toolkit is selected; first run: eval "$(PREFIX/bin/belay env)"'
case ${1-serve} in
  compare | serve | make_model) ;;
  *) fail "no example '$1'; there are compare, serve and make_model" ;;
esac

if ! cmp -s "$here/install.py" "$folder/installed.txt"; then
  command -v micromamba >/dev/null ||
    fail "micromamba is needed, for conda-forge's build of PyTorch without CUDA"
  echo "Installing vLLM into $folder; it takes about 5 GB." >&2
  [ -x "$folder/bin/python" ] || micromamba create --quiet --yes --prefix "$folder" \
    --override-channels --channel conda-forge python=3.11 pytorch-cpu=2.10.0 torchvision=0.25.0 pip
  "$folder/bin/python" "$here/install.py"
  cp "$here/install.py" "$folder/installed.txt"
fi
[ $# -gt 0 ] || exit 0

example=$1
shift
if [ "$example" = serve ]; then
  exec "$folder/bin/vllm" serve "$@" --host 127.0.0.1
fi
exec "$folder/bin/python" "$here/$example.py" "$@"
