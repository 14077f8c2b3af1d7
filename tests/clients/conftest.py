"""These tests need what the examples install, so each runs only where its variable is set."""

import os

import pytest

_FILES = {
    "CLASSIFIER_DIR": "test_classifier.py",
    "LLAMA_DIR": "test_llama.py",
    "TORCH_NPU_DIR": "test_torch*.py",
    "VLLM_DIR": "test_vllm.py",
}
collect_ignore_glob = [files for variable, files in _FILES.items() if not os.environ.get(variable)]


@pytest.fixture(autouse=True)
def _let_torch_load_torch_npu(monkeypatch):
    monkeypatch.delenv("TORCH_DEVICE_BACKEND_AUTOLOAD")
