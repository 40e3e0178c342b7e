"""The whole command against model servers on this machine. tests/llm covers each fault by itself."""

import contextlib
import json
import os
import re
import socket
import ssl
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from kernels import WASTE, kernel, write_task

KEYS = {"OPENAI_API_KEY": "sk-made-up-for-openai", "ANTHROPIC_API_KEY": "sk-made-up-for-anthropic"}
SLOW = kernel(f"{WASTE.replace('WASTE', '1000')} y[i] = 2 * x[i];")


def events(path, text, is_truncated):
    pieces = [text[at : at + 20] for at in range(0, len(text), 20)]
    if path == "/v1/messages":
        yield {"type": "message_start", "message": {"usage": {"input_tokens": 1000}}}
        for piece in pieces:
            yield {"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}}
        delta = {"stop_reason": "max_tokens" if is_truncated else "end_turn"}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 100}}
    else:
        for piece in pieces:
            yield {"choices": [{"delta": {"content": piece}}]}
        yield {"choices": [{"delta": {}, "finish_reason": "length" if is_truncated else "stop"}]}
        yield {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


@contextlib.contextmanager
def scripted_server(script, certificate):
    """Plays `script`, whose steps are a status or an answer, and keeps the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))
            step = script.pop(0)
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            if isinstance(step, int):
                self.wfile.write(f"refused: {self.headers}".encode())
                return
            for event in events(self.path, step, is_truncated=not step.endswith("```")):
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}", requests
        server.shutdown()


@pytest.fixture
def certificate(kf):
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -"
    name = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    return kf.write("test.pem", subprocess.check_output(f"openssl req -x509 {key} {name}".split(), text=True))


def test_a_server_that_is_not_trusted_gets_nothing(kf, certificate):
    with scripted_server([], certificate) as (url, requests):
        model = f"--model=openai:a,url={url},retries=0"
        result = kf.result("optimize", write_task(kf), model, "--no-certify", **KEYS)
    assert not requests
    assert "certificate" in result["models"]["by_model"]["openai:a"]["given_up"]
    assert result["shapes"][0]["source"] == kernel()


def test_two_protocols_share_a_run_survive_faults_keep_keys_out_and_replay(kf, certificate):
    task = write_task(kf, SLOW)
    kf.write("chip.md", "# The twice kernel\nThis chip dislikes a sink and a step, says the frobnicator.")
    answer = f"```opencl\n{kernel()}```"
    with scripted_server([429, answer[:-30], 529, answer, 401, 401], certificate) as (url, requests):
        models = ["--model=openai:a", "--model=anthropic:b", f"--model-url={url}", "--model-price=1/10"]
        options = ["--model-parallel=1", "--notes=chip.md", "--no-certify", "--out=out", "--json"]
        run = kf.run("optimize", task, *models, *options, SSL_CERT_FILE=str(certificate), **KEYS)
    assert run.status == 0, run.stderr
    assert [path for path, _ in requests[:4]] == 2 * ["/v1/chat/completions"] + 2 * ["/v1/messages"]
    assert "frobnicator" in requests[0][1]
    totals = run.json["models"]
    assert (totals["calls"], totals["unusable"], totals["failed"]) == (2, 1, 2)
    assert totals["cost_usd"] == pytest.approx(2 * (1000 * 1 + 100 * 10) / 1e6)
    assert "truncated" in run.stderr
    assert "gave up on anthropic:b: HTTP 401" in run.stderr
    assert run.json["shapes"][0]["rewritten"]

    stored = b"".join(path.read_bytes() for path in kf.folder.rglob("*") if path.is_file())
    assert b"[hidden]" in stored
    assert b"sk-made-up" not in stored + (run.stdout + run.stderr).encode()

    replayed = kf.result("optimize", task, "--model=replay:out", "--no-certify", "--archive=other.db")
    assert replayed["shapes"][0]["source"] == run.json["shapes"][0]["source"]


def wait_until_ready(url, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.poll() is None:
        with contextlib.suppress(OSError), direct.open(url + "/health"):
            return
        time.sleep(0.2)
    pytest.fail("llama-server ended")


@pytest.mark.skipif("KF_TEST_GGUF" not in os.environ, reason="set KF_TEST_GGUF to a chat model's file")
def test_a_real_llama_server_answers_in_both_protocols(kf):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    settings = f"--host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1 --threads 1".split()
    command = ["llama-server", "--model", os.environ["KF_TEST_GGUF"], *settings]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until_ready(url, server)
            models = [f"--model={kind}:any,max-tokens=64" for kind in ("openai", "anthropic")]
            limits = ["--model-calls=2", "--model-parallel=1", "--no-certify", "--out=out"]
            result = kf.result("optimize", write_task(kf), *models, f"--model-url={url}", *limits, **KEYS)
        finally:
            server.kill()
    print(json.dumps(result["models"], indent=1), result["warnings"])
    for totals in result["models"]["by_model"].values():
        assert (totals["calls"], totals["failed"]) == (1, 0)
        assert 0 < totals["output_tokens"] <= 64
    assert result["models"]["by_model"]["anthropic:any"]["cache_read_tokens"] > 500
    answers = [path.read_text() for path in (kf.folder / "out/exchanges").glob("*.answer.md")]
    assert len(answers) == 2
    assert all(answers)


@pytest.mark.cuda
@pytest.mark.skipif("KF_TEST_CUTLASS" not in os.environ, reason="set KF_TEST_CUTLASS to CUTLASS's folder")
def test_the_cute_example_in_the_notes_is_correct(kf):
    notes = (Path(__file__).parents[2] / "lib/llm/notes/cute.md").read_text()
    example = kf.write("example.cu", re.search(r"```cuda\n(.*?)```", notes, re.DOTALL)[1])
    arguments = [
        {"name": "a", "type": "f16", "shape": ["M", "K"]},
        {"name": "b", "type": "f16", "shape": ["N", "K"]},
        {"name": "c", "type": "f32", "shape": ["M", "N"], "access": "out"},
    ]
    kf.write(
        "reference.py", "from numpy import *\nsave('c.npy', load('a.npy').astype(float) @ load('b.npy').T)"
    )
    reference = {"command": ["python3", "reference.py"]}
    shapes = [{"M": 256, "N": 384, "K": 128}]
    task = kf.write("task.json", {"reference": reference, "shapes": shapes, "args": arguments})
    result = kf.result("check", task, example, "--cutlass", os.environ["KF_TEST_CUTLASS"])
    assert result["verdict"] == "correct"
