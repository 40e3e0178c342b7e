"""A host launches winners on its own buffers and streams, through kf_kernel and through exported source."""

import ctypes as c
import math
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import PROJECT, Kf
from hosts import Exported, Kernel, KfError, open_host
from kernel_project import build_project, write_project
from kernels import BACKENDS

FORMS = PROJECT / "tests/runtime/forms"
QUICK = ("--evaluations=2", "--no-certify", "--lock=kf.lock")
MARKS = {0: "winner", 20000: "start"}


class Tuned(Kf):
    """The task in tests/runtime/forms, tuned once for the whole file."""

    def __init__(self, folder, language):
        super().__init__(folder)
        self.host = open_host(language)
        shutil.copytree(FORMS, folder, dirs_exist_ok=True)
        text = (FORMS / "forms.json").read_text().replace(".cu", self.host.suffix)
        self.task, self.lock = self.write("forms.json", text), folder / "kf.lock"
        assert self.result("optimize", self.task, *QUICK)["shapes"][0]["knobs"] == {"WASTE": 0}

    def copy_into(self, kf):
        for path in self.folder.iterdir():
            if path.is_file() and "-shm" not in path.name:
                shutil.copy(path, kf.folder)
        return kf.folder / "forms.json", kf.folder / "kf.lock"


@pytest.fixture(scope="module", params=BACKENDS)
def tuned(request, tmp_path_factory):
    return Tuned(tmp_path_factory.mktemp("tuned"), request.param)


@pytest.fixture(scope="module", params=["library", "exported"])
def launcher(request, tuned):
    if request.param == "exported":
        result = tuned.result("export", tuned.lock, "--out=out", "--check")
        yield Exported(tuned.host, tuned.folder / "out", result["launchers"][0])
        return
    with Kernel(tuned.host, tuned.task, lock=tuned.lock) as handle:
        handle.prepare(1024)
        yield handle


class Forms:
    """One call of the task, whose output starts as garbage and so does its scratch."""

    def __init__(self, host, count=1024, gain=2.0, bias=3, offset=0, in_place=False, stream=None):
        self.host, self.count, self.stream = host, count, stream
        x = np.arange(count, dtype=np.float32) % 97
        self.expected = 2 * np.float32(gain) * x + 3 + bias + (np.arange(count) == 0) * (count % 2)
        source = host.view(host.upload(np.pad(x, (offset // 4, 0))), offset, x.nbytes)
        self.y = source if in_place else host.upload(np.full(count, np.nan, np.float32))
        self.mark = host.upload(np.array([-1], np.int32))
        scratch = (host.upload(np.full(1 << 14, 7, np.float32)), 1 << 16)
        self.call = ([count], [source, self.y, self.mark, c.c_float(gain), c.c_int32(bias)], scratch)

    def outcome(self):
        """Checks the output, and tells which kernel wrote it."""
        output = self.host.download(self.y, self.count, np.float32, self.stream)
        np.testing.assert_allclose(output, self.expected, rtol=1e-6)
        return MARKS[self.host.download(self.mark, 1, np.int32, self.stream)[0]]

    def run(self, launcher):
        launcher.launch(*self.call, self.stream)
        return self.outcome()


@pytest.mark.parametrize(
    ("call", "which", "why"),
    [
        ({}, "winner", "tuned"),
        ({"gain": 0.01}, "winner", "tuned"),
        ({"gain": 4.5}, "start", "scalar"),
        ({"bias": -4}, "start", "scalar"),
        ({"offset": 128}, "start", "alignment"),
        ({"in_place": True}, "start", "aliasing"),
        ({"count": 333}, "start", "unprepared"),
    ],
)
def test_only_a_call_like_those_checked_gets_the_winner(tuned, launcher, call, which, why):
    forms = Forms(tuned.host, **call)
    assert forms.run(launcher) == which
    explained = launcher.explain(*forms.call)
    assert (explained["kernel"], explained.get("why", why)) == (which, why)


def test_scratch_is_asked_for_and_bad_calls_are_refused(tuned, launcher):
    forms = Forms(tuned.host)
    sizes, arguments, (scratch, _) = forms.call
    needed = launcher.prepare(1024)
    assert 2 * 4096 + 4 <= needed <= 3 * 4096
    for call in [
        (sizes, arguments, (scratch, needed - 1)),
        (sizes, arguments, (None, needed)),
        ([-1], arguments, (scratch, needed)),
        ([1 << 62], arguments, (scratch, needed)),
        (sizes, [None, *arguments[1:]], (scratch, needed)),
    ]:
        with pytest.raises(KfError):
            launcher.launch(*call)
    launcher.launch([0], [None, None, *arguments[2:]], (scratch, needed))
    assert tuned.host.download(forms.mark, 1, np.int32)[0] == -1
    launcher.launch(sizes, arguments, (scratch, needed))
    assert forms.outcome() == "winner"


def test_steps_keep_their_order_on_any_stream(tuned, launcher):
    assert Forms(tuned.host, stream=tuned.host.new_stream(out_of_order=True)).run(launcher) == "winner"


def test_threads_share_a_kernel_whose_winner_comes_from_the_archive(tuned):
    host = tuned.host
    calls = [Forms(host, 1024 - i % 2, gain=1 + i / 4, stream=host.new_stream()) for i in range(8)]
    with Kernel(host, tuned.task, no_certify=True) as shared, ThreadPoolExecutor(8) as pool:

        def launch_often(forms):
            shared.prepare(forms.count)
            for _ in range(5):
                shared.launch(*forms.call, forms.stream)

        list(pool.map(launch_often, calls))
        assert [forms.outcome() for forms in calls] == ["winner", "start"] * 4
    with Kernel(host, tuned.task) as careful:
        careful.prepare(1024)
        assert careful.explain([1024], None)["why"] == "untuned"


def test_misses_are_recorded_and_tuned_later(kf, tuned):
    task, lock = tuned.copy_into(kf)
    with Kernel(tuned.host, task, lock=lock, on_miss="record") as recording:
        recording.prepare(1024)
        for count in (1024, 640, 640):
            Forms(tuned.host, count).run(recording)
        recording.wait(60)
        assert recording.report()["misses"] == [{"shape": {"N": 640}, "launches": 2, "state": "recorded"}]
    before = lock.read_text().splitlines()
    kf.result("optimize", task, "--missed", "--evaluations=4", *QUICK[1:])
    added = [line for line in lock.read_text().splitlines() if line not in before]
    assert len(added) == 1 and '{"shape": {"N": 640}' in added[0]
    with Kernel(tuned.host, task, lock=lock) as later:
        later.prepare(640)
        assert Forms(tuned.host, 640).run(later) == "winner"


def test_a_stale_lock_says_what_changed(kf, tuned):
    task, lock = tuned.copy_into(kf)
    assert kf.run("export", lock, "--check").status == 0
    kf.write("steps.h", (FORMS / "steps.h").read_text() + "// more\n")
    kf.write("forms.json", task.read_text().replace('"value": 3', '"value": 4').replace("1024", "77"))
    changes = "stale for forms: argument bias changed, header steps.h changed"
    checked = kf.run("export", lock, "--check", "--out=out")
    assert checked.status == 2 and f"{changes}, the shape N=77 has no winner" in checked.stderr
    assert not (kf.folder / "out").exists()
    with pytest.raises(KfError, match=changes):
        Kernel(tuned.host, task, lock=lock)
    unchecked = kf.run("export", lock, "--out=out")
    assert unchecked.status == 0 and changes in unchecked.stderr


def test_export_needs_only_the_lock_and_spares_the_users_files(kf, tuned):
    shutil.copy(tuned.lock, kf.folder)
    kf.write("out/forms.h", "mine")
    refused = kf.run("export", "kf.lock", "--out=out")
    assert refused.status == 2 and "will not replace" in refused.stderr
    assert [path.read_text() for path in (kf.folder / "out").iterdir()] == ["mine"]
    assert not kf.result("export", "kf.lock", "--out=out", "--name=other")["up_to_date"]
    assert (kf.folder / "out/other.h").exists()


def test_cmake_builds_from_the_lock_and_tunes_when_asked(kf, tuned):
    task, lock = tuned.copy_into(kf)
    write_project(kf, "TASK forms.json LOCK kf.lock OPTIONS --evaluations 1 --no-certify")
    is_built, output = build_project(kf)
    assert is_built, output
    subprocess.run([kf.folder / "the build/app"], check=True)
    assert "Linking" not in build_project(kf)[1]
    kf.write("forms.json", task.read_text().replace('"value": 3', '"value": 4'))
    before = lock.read_text()
    is_built, output = build_project(kf)
    assert not is_built and "argument bias changed" in output and "mine_tune" in output
    assert lock.read_text() == before
    is_built, output = build_project(kf, "-DKF_TUNE=ON")
    assert is_built and "Linking" in output and lock.read_text() != before, output


EXPRESSIONS = [
    "cdiv(N, 7) + (-N) // 4 + (-N) % 5 + N % -3",
    "(N << 2 | 1) ^ (N >> 1 & 6)",
    "min(N, 9, 2 * N) * max([N, 12]) - abs(5 - N)",
    "int(N / 3) + round(N / 2) + ceil(sqrt(N)) + floor(log2(N)) + 2 ** (N % 5)",
    "[3, N, 5][N % 3 - 1] + (N in [4, 11]) + (N > 4 and N or 7) + (not N % 2)",
    "(1 if ('even' if N % 2 == 0 else 'odd') == 'odd' else 2) + 100 * (1 < N <= 11)",
    "int(N * 2.5 // 2 + N % 1.5 * 2) + sum([N, N]) + all([N, N - 4]) + int(8 * half)",
]


def test_expressions_mean_the_same_in_python_at_launch_and_once_exported(kf):
    count = len(EXPRESSIONS)
    values = ", ".join(f"i32({each})" for each in EXPRESSIONS)
    parameters = ", ".join(f"int a{i}" for i in range(count))
    stores = "".join(f"y[{i}] = a{i};" for i in range(count))
    source = (
        f"//kf launch echo(y, {values}, {{f16(N / 3), bf16(-N / 7)}}) grid(1) block(1)\n"
        f"__kernel void echo(__global int* y, {parameters}, ushort2 bits) {{ {stores} y[{count}] = bits.x; }}"
    )
    arguments = [
        {"name": "y", "type": "i32", "shape": [count + 1], "access": "out"},
        {"name": "half", "type": "f16", "value": 1},
    ]
    task = kf.write(
        "echo.json", {"source": source, "language": "opencl", "shapes": [{"N": 4}], "args": arguments}
    )
    kf.result("optimize", task, *QUICK)
    host = open_host("opencl")
    exported = Exported(host, kf.folder / "out", kf.result("export", "kf.lock", "--out=out")["launchers"][0])
    names = {**vars(math), "cdiv": lambda a, b: -(-a // b), "half": -2.75}
    half = c.c_uint16(int(np.float16(-2.75).view(np.uint16)))
    with Kernel(host, task) as library:
        library.prepare(4)
        for launcher in (library, exported):
            for n in (1, 2, 4, 5, 11, 12, 1001):
                y = host.upload(np.zeros(count + 1, np.int32))
                launcher.launch([n], [y, half])
                expected = [eval(each, {**names, "N": n}) for each in EXPRESSIONS]
                assert list(host.download(y, count + 1, np.int32)) == [
                    *expected,
                    np.float16(n / 3).view(np.uint16),
                ]


def test_opencl_launches_on_host_memory_of_any_alignment(tuned):
    if tuned.host.language != "opencl":
        with pytest.raises(KfError, match="it is for OpenCL"):
            Kernel(tuned.host, tuned.task, host_memory=True)
        return
    x, y, mark = np.arange(1025, dtype=np.float32)[1:], np.zeros(1024, np.float32), np.ones(1, np.int32)
    with Kernel(None, tuned.task, lock=tuned.lock, host_memory=True) as handle:
        assert handle.prepare(1024) == 0
        handle.launch([1024], [x.ctypes.data, y.ctypes.data, mark.ctypes.data, None, None])
    assert np.array_equal(y, 4 * x + 6) and MARKS[mark[0]] == "winner"


@pytest.mark.cuda
def test_graphs_capture_hits_and_misses_while_a_winner_is_swapped_in(tmp_path):
    tuned = Tuned(tmp_path, "cuda")
    host = tuned.host
    hit, miss = Forms(host), Forms(host, 777)
    with Kernel(host, tuned.task, lock=tuned.lock, on_miss="tune", evaluations=2, no_certify=True) as handle:
        handle.prepare(1024)
        with host.capture() as replay:
            handle.launch(*hit.call)
            handle.launch(*miss.call)
            handle.wait(60)
        replay()
        assert (hit.outcome(), miss.outcome()) == ("winner", "start")
        assert miss.run(handle) == "winner"
        replay()
        assert miss.outcome() == "start"


@pytest.mark.cuda
def test_constants_tensor_maps_clusters_and_cooperative_launches(kf):
    shutil.copytree(FORMS, kf.folder, dirs_exist_ok=True)
    kf.result("optimize", "hopper.json", *QUICK)
    host = open_host("cuda")
    exported = Exported(host, kf.folder / "out", kf.result("export", "kf.lock", "--out=out")["launchers"][0])

    def make_call(rows, shift):
        x = np.arange(rows * 64, dtype=np.float32).reshape(rows, 64) % 89
        weights = np.arange(64, dtype=np.float32) + shift
        arguments = [host.upload(x), host.upload(weights), host.upload(-x), c.c_float(shift)]
        expected = (weights * x + shift + 5)[::-1].ravel()

        def is_right(stream=None):
            return np.array_equal(host.download(arguments[2], x.size, np.float32, stream), expected)

        return ([rows], arguments, (host.upload(x), x.nbytes)), is_right

    with Kernel(host, kf.folder / "hopper.json") as library:
        library.prepare(512)
        for launcher in (library, exported):
            calls = [make_call(512, 1), make_call(10000, 2), make_call(6, 3)]
            launcher.launch(*calls[0][0])
            with host.capture() as replay:
                launcher.launch(*calls[1][0])
                launcher.launch(*calls[2][0])
            replay()
            assert all(is_right() for _, is_right in calls)
            with pytest.raises(KfError):
                launcher.launch([7], *calls[0][0][1:])
        # Every stream's call fills the same two symbols.
        calls = [(*make_call(10000, shift), host.new_stream()) for shift in range(8)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda each: [library.launch(*each[0], each[2]) for _ in range(50)], calls))
        assert all(is_right(stream) for _, is_right, stream in calls)
