#!/bin/sh
# Usage: run.sh [IMAGE]...
# Names what each image shows, with a ResNet-18 that `atc` has converted; with no argument, takes a
# sample photograph. The first run installs its packages into $CLASSIFIER_DIR (default:
# build/classifier), and downloads 47 MB of weights. Run it by `belay run`, or after `belay env`.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
work=${CLASSIFIER_DIR:-$here/../../build/classifier}

if ! command -v atc >/dev/null; then
  echo "error: no Ascend toolkit is selected; run: PREFIX/bin/belay run -- $0" >&2
  exit 2
fi
if ! cmp -s "$here/requirements.txt" "$work/installed.txt"; then
  echo "Installing ONNX Runtime into $work." >&2
  python3 -m venv "$work"
  "$work/bin/python" -m pip install --quiet --disable-pip-version-check -r "$here/requirements.txt"
  cp "$here/requirements.txt" "$work/installed.txt"
fi
PATH=$work/bin:$PATH

[ -f "$work/resnet18.onnx" ] || python3 "$here/export.py" "$work"
atc --framework=5 --model="$work/resnet18.onnx" --output="$work/resnet18" \
  --soc_version="${BELAY_SOC:-Ascend310}" --input_shape=image:1,3,224,224 \
  --insert_op_conf="$here/aipp.cfg" >&2
[ $# -gt 0 ] || set -- "$work/sample.jpg"
exec python3 "$here/classify.py" "$work/resnet18.om" "$work/labels.txt" "$@"
