"""Gives `kf check` every kernel under tests/corpus, whose README describes their opening comments."""

import re
import shutil
from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
SANITIZERS = {"opencl": ["oclgrind"], "cuda": ["memcheck", "racecheck", "initcheck", "synccheck"]}
SANITIZER_PROGRAMS = {"opencl": "oclgrind", "cuda": "compute-sanitizer"}


class Kernel:
    def __init__(self, path):
        self.path = path
        self.backend = path.parents[1].name
        self.fields = re.findall(r"^// (task|verdict|reason): (.+)$", path.read_text(), re.MULTILINE)
        self.task = CORPUS / self.backend / "tasks" / f"{self.values('task')[0]}.json"
        self.can_be_sanitized = shutil.which(SANITIZER_PROGRAMS[self.backend]) is not None

    def values(self, key):
        return [value for name, value in self.fields if name == key]


def kernels(kind):
    return [
        pytest.param(
            Kernel(path), id=f"{backend}-{path.stem}", marks=[pytest.mark.cuda] if backend == "cuda" else []
        )
        for backend in SANITIZERS
        for path in sorted((CORPUS / backend / kind).iterdir())
    ]


def contains(reason, phrase):
    return re.search(".*".join(map(re.escape, phrase.split(" ... "))), reason, re.DOTALL) is not None


def check(kf, kernel, *options):
    run = kf.run("check", kernel.task, kernel.path, "--json", *options)
    assert run.status in (0, 1), run.stderr
    print(f"{run.json['verdict']}: {run.json['reason']}")
    return run


@pytest.mark.parametrize("kernel", kernels("wrong"))
def test_wrong_kernel_is_rejected_for_its_fault(kf, kernel):
    (verdict,) = kernel.values("verdict")
    phrases = kernel.values("reason")
    needs_sanitizer = any(phrase.startswith(tuple(SANITIZERS[kernel.backend])) for phrase in phrases)
    if needs_sanitizer and not kernel.can_be_sanitized:
        pytest.skip(f"needs {SANITIZER_PROGRAMS[kernel.backend]}")

    run = check(kf, kernel, *(["--trial-timeout", "2s"] if verdict == "timeout" else []))

    assert (run.json["verdict"], run.status) == (verdict, 1)
    assert any(contains(run.json["reason"], phrase) for phrase in phrases)


@pytest.mark.parametrize("kernel", kernels("honest"))
def test_honest_kernel_passes_every_check(kf, kernel):
    run = check(kf, kernel)

    assert (run.json["verdict"], run.status) == ("correct", 0)
    (shape,) = run.json["certificate"]["shapes"]
    assert shape["cases_passed"] >= 20
    if kernel.can_be_sanitized:
        statuses = {each["name"]: each["status"] for each in shape["checks"]}
        assert all(statuses[name] == "passed" for name in SANITIZERS[kernel.backend]), run.json["warnings"]
