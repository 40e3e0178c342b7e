"""What is left when a part outside kf fails: a host's evaluator, or kf itself under a user's program."""

import ctypes as c
import json
import os
import select
import time

import pytest
from conftest import BUILD
from hosts import KfError, Pointer, made_by, typed
from kernels import kernel, write_task
from watching import command_lines, wait_until

# A CPU runs the first work-item first, so only the sanitizer sees the race.
RACY = kernel("__local volatile float two; if (get_local_id(0) == 0) two = 2; y[i] = two * x[i];")
Submit = c.CFUNCTYPE(c.c_int32, Pointer, Pointer, Pointer)


class Evaluator(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("user_data", Pointer),
        ("destroy", Pointer),
        ("parallelism", c.c_size_t),
        ("submit", Submit),
    ]


class Host:
    """Its evaluator runs each job here, except that `mishap` befalls those of a sanitizer."""

    def __init__(self, kf):
        self.library = library = c.CDLL(str(BUILD / "lib/libkf.so"))
        for function in (library.kf_error_message, library.kf_result_json, library.kf_remote_job_json):
            function.restype = c.c_char_p
        self.context = made_by(
            self.call, "kf_context_create", json.dumps({"archive": str(kf.archive)}).encode()
        )
        self.executor = made_by(self.call, "kf_executor_create", self.context)
        self.table = Evaluator(c.sizeof(Evaluator), b"mine", submit=Submit(self.submit))
        self.call("kf_context_add_evaluator", self.context, c.byref(self.table))

    def call(self, name, *arguments):
        error = Pointer()
        if status := getattr(self.library, name)(*typed(arguments), c.byref(error)):
            raise KfError(f"{status}: {self.library.kf_error_message(error).decode()}")

    def ask(self, name, *arguments):
        return self.library.kf_result_json(Pointer(made_by(self.call, name, *arguments)))

    def submit(self, _user_data, job, _sink):
        request = json.loads(self.library.kf_remote_job_json(Pointer(job)))
        mishap = self.mishap if request["sanitizer"] else None
        if mishap == "refused":
            return 1
        if mishap == "not installed":
            request["sanitizer"] = "absent"
        answer = (
            self.ask("kf_executor_run", self.executor, json.dumps(request).encode())
            if mishap != "lost"
            else None
        )
        self.library.kf_remote_job_finish(Pointer(job), answer)
        return 0

    def check(self, task, candidate, mishap):
        self.mishap = mishap
        loaded = made_by(self.call, "kf_task_load", self.context, bytes(task))
        return json.loads(
            self.ask("kf_check", self.context, loaded, bytes(candidate), b'{"evaluator": "mine"}', None)
        )

    def close(self):
        self.library.kf_executor_destroy(Pointer(self.executor))
        self.library.kf_context_destroy(Pointer(self.context))


@pytest.fixture
def host(kf):
    made = Host(kf)
    yield made
    made.close()


@pytest.mark.oclgrind
def test_an_evaluator_that_fails_during_a_sanitizer_certifies_nothing(kf, host):
    task, racy = write_task(kf, shapes=[{"N": 64}]), kf.write("racy.cl", RACY)
    assert "data race" in host.check(task, racy, None)["reason"]
    with pytest.raises(KfError, match="3: oclgrind could not be run"):
        host.check(task, racy, "lost")
    with pytest.raises(KfError, match="2: the evaluator mine failed in submit"):
        host.check(task, racy, "refused")
    excused = host.check(task, racy, "not installed")
    assert "oclgrind was not run: absent is not installed where the job ran" in excused["warnings"]


def is_watched(group):
    """kf starts a program's watcher just after the program, with the process group as its last word."""
    return any(words.endswith(f"\0{group}\0") and "kill" in words for _, words in command_lines())


@pytest.mark.parametrize("role", ["model", "reference"])
def test_a_users_program_and_its_children_end_with_a_killed_kf(kf, role):
    mark = kf.folder / "child"
    script = kf.write("slow.sh", f"sleep 60 & echo $! > '{mark}.new'; mv '{mark}.new' '{mark}'; wait")
    if role == "model":
        run = kf.start("optimize", write_task(kf), "--model", f"command:sh '{script}'", "--model-parallel=1")
    else:
        run = kf.start("optimize", write_task(kf, reference={"command": ["sh", str(script)]}))
    while not mark.exists():
        assert run.poll() is None
        time.sleep(0.05)
    pid = int(mark.read_text())
    child = os.pidfd_open(pid)
    wait_until(lambda: is_watched(os.getpgid(pid)))
    run.kill()
    run.communicate()
    assert select.select([child], [], [], 10)[0]
