"""What a fleet costs: with simulated workers, and against the local pool on a real device.

It starts its own nats-server on a loopback port.
"""

import argparse
import contextlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOFTMAX = Path(__file__).resolve().parents[2] / "examples/softmax/softmax.json"


@dataclass
class Server:
    url: str
    pid: int


@contextlib.contextmanager
def nats_server() -> Iterator[Server]:
    program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
    if program is None:
        sys.exit("this needs nats-server: apt-get install nats-server")
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "-js", "-sd", folder, "-a", "127.0.0.1", "-p", "-1", "--ports_file_dir", folder]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                while not (files := [file for file in Path(folder).glob("*.ports") if file.stat().st_size]):
                    if process.poll() is not None:
                        sys.exit("nats-server did not start")
                    time.sleep(0.02)
                yield Server(json.loads(files[0].read_text())["nats"][0], process.pid)
            finally:
                process.kill()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def finished_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def simulate(program: Path, workers: int, cards_per_machine: int, job_ms: int, seconds: float) -> None:
    """With exactly one job in flight for each worker, no job queues, and every delay leaves a worker idle."""
    with nats_server() as server:
        command = [str(word) for word in (program, "workers", server.url, workers, cards_per_machine, job_ms)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as machines:
            if machines.stdout is None or not machines.stdout.readline():
                sys.exit("the simulated workers did not start")

            def cpu() -> list[float]:
                return [cpu_seconds(server.pid), finished_children_cpu_seconds(), cpu_seconds(machines.pid)]

            before = cpu()
            client = [str(word) for word in (program, "client", server.url, workers, seconds)]
            measured = json.loads(subprocess.run(client, stdout=subprocess.PIPE, check=True).stdout)
            used = [end - start for start, end in zip(before, cpu(), strict=True)]
    added = sorted(measured["added_ms"])
    print(f"{measured['workers']} workers, {job_ms} ms jobs: {len(added) / seconds:.0f} jobs a second")
    if job_ms:
        print(
            f"  workers busy {measured['busy_share']:.1%}; added to a job: "
            f"mean {statistics.mean(added):.2f} ms, median {statistics.median(added):.2f} ms, "
            f"99th percentile {added[len(added) * 99 // 100]:.2f} ms"
        )
    server_ms, client_ms, worker_ms = (1000 * each / len(added) for each in used)
    print(f"  CPU for a job: server {server_ms:.2f} ms, client {client_ms:.2f} ms, worker {worker_ms:.2f} ms")


def optimize(kf: Path, task: Path, evaluations: int, flags: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(kf), "optimize", str(task), "--json", f"--evaluations={evaluations}", *flags]
        command += [f"--archive={folder}/a.db", "--strategy=random"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def optimize_on_new_fleet(kf: Path, task: Path, evaluations: int) -> Any:
    """The server and the worker start cold, as the local pool does."""
    with nats_server() as server:
        flag = f"--fleet={server.url}"
        with subprocess.Popen(
            [kf, "serve", flag], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as worker:
            try:
                if worker.stderr is None or not any(b"serving" in line for line in worker.stderr):
                    sys.exit("kf serve did not start")
                return optimize(kf, task, evaluations, [flag])
            finally:
                worker.terminate()


def compare(kf: Path, task: Path, evaluations: int, rounds: int) -> None:
    """Random search gives both sides the same trials, in whatever order their results come."""
    rates: dict[tuple[str, str], list[float]] = {}
    for index in range(rounds):
        for side in ("local", "fleet") if index % 2 else ("fleet", "local"):
            result = (
                optimize_on_new_fleet(kf, task, evaluations)
                if side == "fleet"
                else optimize(kf, task, evaluations, [])
            )
            trials, times = result["evaluations"]["total"], result["time"]
            print(
                f"{side} on {result['device']}: {trials} trials; search {times['search_s']:.2f} s, "
                f"final checks {times['final_s']:.2f} s, whole run {times['total_s']:.2f} s; "
                f"device held {times['device_s']:.2f} s",
                flush=True,
            )
            for span in ("search_s", "total_s"):
                rates.setdefault((side, span), []).append(trials / times[span])
    for span, label in (("search_s", "during the search"), ("total_s", "over the whole run")):
        fleet, local = (statistics.mean(rates[side, span]) for side in ("fleet", "local"))
        print(f"trials a second {label}: fleet {fleet:.1f}, local {local:.1f}, ratio {fleet / local:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="What a fleet adds to a job, and to a run.")
    parser.add_argument("--kf", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=10, help="of each simulation")
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--cards-per-machine", type=int, default=1)
    parser.add_argument("--job-ms", type=int, nargs="+", default=[200, 0])
    parser.add_argument(
        "--compare", type=Path, nargs="?", const=SOFTMAX, help="tune this task both ways instead"
    )
    parser.add_argument("--evaluations", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    if options.compare:
        compare(options.kf, options.compare, options.evaluations, options.rounds)
        return
    for job_ms in options.job_ms:
        program = options.kf.with_name("kf_fleet_simulation")
        simulate(program, options.workers, options.cards_per_machine, job_ms, options.seconds)


if __name__ == "__main__":
    main()
