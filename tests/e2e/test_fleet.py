"""Runs through a real nats-server on a loopback port, with parts of the fleet killed on the way."""

import contextlib
import json
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from kernels import BACKENDS, kernel, write_task
from watching import stored_trials, wait_until, workers

PASSWORD = "correct-horse-battery"
# The knob is no part of the code, so all trials share one binary and cost little.
SPREAD = "launch twice(x, y, N) grid(cdiv(N, 64) + EXTRA) block(64)"
TRIALS = 80


class Fleet:
    def __init__(self, kf):
        self.kf = kf
        self.processes = []
        self.server = None
        # Bound but not listening: the server can share the port, and no other test gets it between servers.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.port = self.reservation.getsockname()[1]
        self.flag = f"--fleet=nats://127.0.0.1:{self.port}"

    def spawn(self, command, environment=None):
        log = self.kf.folder / f"log-{len(self.processes)}"
        with log.open("w") as errors:
            process = subprocess.Popen(
                command,
                cwd=self.kf.folder,
                env={**self.kf.environment, **(environment or {})},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        process.log = log
        self.processes.append(process)
        return process

    @staticmethod
    def when_ready(process, words):
        wait_until(lambda: words in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        return process

    def start_server(self, *flags, store="store"):
        program = shutil.which("nats-server") or "/usr/sbin/nats-server"
        jetstream = ["-js", "-sd", store] if store else []
        command = [program, "-a", "127.0.0.1", "-p", str(self.port), *jetstream, *flags]
        self.server = self.when_ready(self.spawn(command), "Server is ready")

    def serve(self, *flags, device="opencl", **environment):
        choice = [f"--device={device}"] if device else []
        command = self.kf.command("serve", self.flag, "--jobs=2", "--json", *choice, *flags)
        return self.when_ready(self.spawn(command, environment), "serving the fleet")

    def optimize(self, task, *flags):
        return self.spawn(self.kf.command("optimize", task, self.flag, "--json", "--no-certify", *flags))

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()
        self.reservation.close()


@pytest.fixture
def fleet(kf):
    with contextlib.closing(Fleet(kf)) as started:
        yield started


def spread_task(kf, count=TRIALS, **keys):
    directive = "tune EXTRA = " + ", ".join(map(str, range(count)))
    return write_task(kf, kernel(directives=[directive], launch=SPREAD), **keys)


def result_of(process):
    output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, process.log.read_text()
    return json.loads(output)


def assert_each_trial_counts_once(kf, result):
    counts = result["evaluations"]
    assert (result["stopped"], counts["total"], counts["correct"]) == ("exhausted", TRIALS, TRIALS)
    assert sorted(json.loads(knobs)["EXTRA"] for knobs, _ in stored_trials(kf)) == list(range(TRIALS))


def in_mid_run(kf, client, least):
    wait_until(lambda: len(stored_trials(kf)) >= least or client.poll() is not None)
    assert len(stored_trials(kf)) < TRIALS
    assert client.poll() is None, client.log.read_text()


def assert_fails_soon(kf, *words, saying):
    start = time.monotonic()
    run = kf.run(*words)
    assert (run.status, saying in run.stderr) == (3, True), run.stderr
    assert PASSWORD not in run.stderr + run.stdout
    assert time.monotonic() - start < 15  # Far above the few seconds that it takes; this is to catch a hang.


def test_a_run_outlasts_its_worker_and_its_server_and_resumes_after_its_client(kf, fleet):
    fleet.start_server()
    first_worker = fleet.serve()
    task = spread_task(kf)
    client = fleet.optimize(task, "--time=1h", "--fleet-wait=2m")

    in_mid_run(kf, client, 3)
    first_worker.kill()
    wait_until(lambda: not workers(kf))
    fleet.serve()

    for store in ("store", "empty-store"):
        in_mid_run(kf, client, len(stored_trials(kf)) + 6)
        fleet.server.kill()
        fleet.server.wait()
        fleet.start_server(store=store)

    in_mid_run(kf, client, len(stored_trials(kf)) + 6)
    client.kill()
    client.wait()
    finished = len(stored_trials(kf))
    result = result_of(fleet.optimize(task, "--time=1h"))
    assert result["evaluations"]["cached"] == finished
    assert_each_trial_counts_once(kf, result)


def test_a_frozen_workers_jobs_go_to_another_and_count_once(kf, fleet):
    fleet.start_server()
    frozen = fleet.serve()
    client = fleet.optimize(spread_task(kf), "--time=1h", "--fleet-wait=2m")
    in_mid_run(kf, client, 3)
    frozen.send_signal(signal.SIGSTOP)
    other = fleet.serve()
    in_mid_run(kf, client, len(stored_trials(kf)) + 10)
    frozen.send_signal(signal.SIGCONT)
    assert_each_trial_counts_once(kf, result_of(client))
    other.terminate()
    assert result_of(other)["jobs"] > 0


def test_a_fleet_that_stays_away_is_an_error_and_no_verdict(kf, fleet):
    fleet.start_server()
    worker = fleet.serve()
    client = fleet.optimize(spread_task(kf), "--time=1h", "--fleet-wait=2s")
    in_mid_run(kf, client, 3)
    worker.kill()
    assert client.wait(timeout=60) == 3
    assert "no worker serves this device any more" in client.log.read_text()
    with contextlib.closing(sqlite3.connect(kf.archive)) as archive:
        assert archive.execute("SELECT DISTINCT verdict FROM trial_results").fetchall() == [("correct",)]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.oclgrind
def test_headers_data_and_sanitizers_work_as_they_do_locally(kf, fleet, backend):

    fleet.start_server()
    fleet.serve(device=backend)
    kf.write("factor.h", "#define FACTOR 2\n")
    np.save(kf.folder / "x.npy", np.linspace(-1, 1, 4096, dtype=np.float32))
    arguments = [
        {"name": "x", "type": "f32", "shape": ["N"], "file": "x.npy"},
        {"name": "y", "type": "f32", "shape": ["N"], "access": "out"},
    ]
    task = write_task(kf, backend=backend, args=arguments)

    def check(body):
        source = '#include "factor.h"\n' + kernel(body, backend=backend)
        candidate = kf.write("other.cu" if backend == "cuda" else "other.cl", source)
        # The client has neither a driver nor a sanitizer.
        bare = {"PATH": "/nowhere", "OCL_ICD_VENDORS": "/nowhere", "CUDA_VISIBLE_DEVICES": ""}
        return kf.run("check", task, candidate, fleet.flag, "--json", **bare).json

    checks = check("y[i] = FACTOR * x[i];")["certificate"]["shapes"][0]["checks"]
    status = {each["name"]: each["status"] for each in checks}
    assert status["memcheck" if backend == "cuda" else "oclgrind"] == "passed"
    assert check("y[i] = FACTOR * x[i + 4096];")["verdict"] == "fault"


def test_one_run_tunes_for_several_kinds_of_device(kf, fleet):
    fleet.start_server()
    fleet.serve()
    fleet.serve(POCL_DEVICES="basic")
    listed = kf.result("devices", fleet.flag)["devices"]
    assert [(device["id"], device["count"]) for device in listed] == [("opencl:0", 1), ("opencl:1", 1)]
    result = result_of(fleet.optimize(spread_task(kf, 3), "--device=all", "--out=tuned"))
    assert [each["device"] for each in result["devices"]] == [device["name"] for device in listed]
    assert [each["evaluations"]["correct"] for each in result["devices"]] == [3, 3]
    for folder, device in zip(("opencl-0", "opencl-1"), listed, strict=True):
        assert (
            json.loads((kf.folder / "tuned" / folder / "certificate.json").read_text())["device"]
            == device["name"]
        )
    assert_fails_soon(
        kf, "optimize", "task.json", fleet.flag, "--device=h100", saying='no opencl device matches "h100"'
    )


def test_what_is_missing_is_said_within_seconds(kf, fleet):
    task = write_task(kf)
    assert_fails_soon(kf, "optimize", task, fleet.flag, saying="cannot reach the fleet")
    assert_fails_soon(kf, "serve", fleet.flag, "--device=opencl", saying="cannot reach the fleet")
    fleet.start_server(store=None)
    assert_fails_soon(kf, "devices", fleet.flag, saying="no JetStream")
    fleet.server.kill()
    fleet.server.wait()
    fleet.start_server()
    assert_fails_soon(kf, "optimize", task, fleet.flag, saying="no worker of the fleet")
    assert_fails_soon(kf, "devices", fleet.flag.replace("nats:", "tls:"), saying="does not offer TLS")


def make_certificate(kf, name, host):
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={host}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, *subject, "-out", f"{name}.pem"]
    subprocess.run(command, cwd=kf.folder, check=True, capture_output=True)


def test_tls_and_credentials_keep_others_out_and_stay_secret(kf, fleet):
    make_certificate(kf, "server", "DNS:localhost")
    make_certificate(kf, "client", "DNS:client")
    tls = ["--tlsverify", "--tlscert=server.pem", "--tlskey=server.key", "--tlscacert=client.pem"]
    fleet.start_server("--user=kf", f"--pass={PASSWORD}", *tls)
    url = f"--fleet=tls://localhost:{fleet.port}"
    trust, identity = "--fleet-ca=server.pem", ["--fleet-cert=client.pem", "--fleet-key=client.key"]
    secret = f"--fleet-credentials={kf.write('secret', f'kf:{PASSWORD}')}"

    assert_fails_soon(kf, "devices", url, trust, *identity, saying="without credentials")
    wrong = url.replace("//", f"//kf:{PASSWORD}-not@")
    assert_fails_soon(kf, "devices", wrong, trust, *identity, saying="refused these credentials")
    assert_fails_soon(kf, "devices", url, secret, *identity, saying="TLS with the fleet")
    assert_fails_soon(kf, "devices", url, secret, trust, saying="TLS with the fleet")
    by_address = url.replace("localhost", "127.0.0.1")
    assert_fails_soon(kf, "devices", by_address, secret, trust, *identity, saying="TLS with the fleet")

    fleet.flag = url.replace("//", f"//kf:{PASSWORD}@")
    worker = fleet.serve(trust, *identity)
    fleet.flag = url
    result = result_of(fleet.optimize(spread_task(kf, 2), secret, trust, *identity, "--out=tuned"))
    assert result["evaluations"]["correct"] == 2
    assert workers(kf)
    seen = [
        Path(f"/proc/{pid}/{part}") for pid in (worker.pid, *workers(kf)) for part in ("cmdline", "environ")
    ]
    seen += [worker.log, fleet.processes[-1].log, *kf.folder.glob("archive.db*"), *kf.folder.glob("tuned/*")]
    assert [path for path in seen if PASSWORD.encode() in path.read_bytes()] == []


@pytest.mark.cuda
def test_a_machine_without_a_gpu_compiles_for_those_with_one(kf, fleet):
    fleet.start_server()
    fleet.serve(device="cuda")
    compiler = fleet.serve("--compile-only", device=None, CUDA_VISIBLE_DEVICES="")
    task = write_task(kf, kernel("y[i] = 2 * x[i] + 0 * K;", ["tune K = 0, 1, 2, 3, 4, 5"], "cuda"), "cuda")
    assert result_of(fleet.optimize(task))["evaluations"]["correct"] == 6
    compiler.terminate()
    assert result_of(compiler)["jobs"] > 0
