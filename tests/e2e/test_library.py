"""libkf.so as programs meet it."""

import sys

import pytest
from embedding import PROJECT, SCALE, fake_backend, passes_silently, run, succeed


def test_a_client_of_the_first_released_header_tunes_a_kernel_and_the_library_prints_nothing(kf):
    passes_silently(kf, kf.build / "bin/capi_test")


def test_no_function_crashes_on_a_bad_argument(kf):
    result = run(kf, sys.executable, "-B", PROJECT / "tests/capi/misuse.py", kf.build / "lib/libkf.so", SCALE)
    calls = result.stdout.splitlines()
    assert result.returncode == 0, f"{result.stderr}\nthe last call: {calls[-1:]}"
    assert len(calls) > 300


def test_the_cpp_wrapper(kf):
    example = PROJECT / "examples/embed/launch.cpp"
    succeed(kf, "c++", "-std=c++17", "-pedantic-errors", "-fsyntax-only", f"-I{PROJECT}/include", example)
    passes_silently(kf, kf.build / "bin/capi_wrapper_test", SCALE, fake_backend(kf))


@pytest.mark.parametrize(
    "host", ["threads", "fork", "fork-with-a-kernel", "ignores-sigchld", "reaper", "daemon"]
)
def test_a_demanding_host(kf, host):
    passes_silently(kf, kf.build / "bin/capi_hosts_test", host, SCALE, {}, fake_backend(kf))


@pytest.mark.parametrize("is_real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_hundred_cycles_leak_nothing(kf, is_real):
    options = {"no_certify": True, **({} if is_real else fake_backend(kf))}
    # What malloc keeps for each thread would count as growth.
    exact = "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"
    passes_silently(kf, kf.build / "bin/capi_hosts_test", "cycles", SCALE, {}, options, GLIBC_TUNABLES=exact)


@pytest.mark.slow
@pytest.mark.parametrize("host", ["threads-tuning-misses", "fork", "ignores-sigchld", "reaper", "daemon"])
def test_a_demanding_host_on_a_real_device(kf, host):
    passes_silently(kf, kf.build / "bin/capi_hosts_test", host, SCALE, {"device": "opencl:0"}, {})


def test_the_layer_check_catches_an_include_that_points_backwards(kf):
    script = PROJECT / "scripts/check_layers.py"
    kf.write("lib/engine/fine.cpp", '#include "task/task.hpp"\n')
    assert run(kf, sys.executable, script).returncode == 0
    kf.write("lib/task/backwards.cpp", '#include "engine/engine.hpp"\n')
    assert "task comes before engine" in run(kf, sys.executable, script).stderr
