"""These tests need what examples/llama/run.sh installs, so they run only where LLAMA_DIR is set."""

import os

collect_ignore = [] if os.environ.get("LLAMA_DIR") else ["test_llama.py"]
