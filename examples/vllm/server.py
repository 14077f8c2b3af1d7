"""Starts `vllm serve` on loopback, and talks to it."""

import contextlib
import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STARTING_SECONDS = 900

# A proxy that the environment names could not reach this machine's loopback.
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Server:
    port: int

    def ask(self, path: str, request: dict[str, Any] | None = None) -> str:
        body = None if request is None else json.dumps(request).encode()
        headers = {"Content-Type": "application/json"}
        message = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", body, headers)
        with _opener.open(message, timeout=600) as answer:
            return str(answer.read().decode())

    def complete(
        self, prompts: Sequence[Sequence[int]], count: int, **options: Any
    ) -> list[list[int]]:
        """Each prompt is a request of its own to the engine, which batches them."""
        request = {"prompt": prompts, "max_tokens": count, "temperature": 0, **options}
        request |= {"ignore_eos": True, "return_token_ids": True}
        choices = json.loads(self.ask("/v1/completions", request))["choices"]
        return [each["token_ids"] for each in sorted(choices, key=lambda each: each["index"])]

    def metric(self, name: str) -> float:
        lines = self.ask("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"vllm:{name}{{"))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _wait_until_healthy(server: Server, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + STARTING_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            server.ask("/health")
            return
        time.sleep(0.5)
    sys.exit("error: the server did not start; its log is above")


@contextlib.contextmanager
def serving(model: str, options: Sequence[str]) -> Iterator[Server]:
    """The server's log goes to the standard error."""
    server = Server(_free_port())
    command = [str(Path(sys.executable).with_name("vllm")), "serve", model, *options]
    command += ["--host", "127.0.0.1", "--port", str(server.port)]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        try:
            _wait_until_healthy(server, process)
            yield server
        finally:
            process.terminate()
