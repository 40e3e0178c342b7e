"""The API's tests, on a build of the library with KF_SANITIZE. Workers come from the ordinary build."""

import os
import sys

import pytest
from embedding import PROJECT, SCALE, fake_backend, passes_silently, succeed

pytestmark = pytest.mark.slow
PROGRAMS = ["capi_test", "capi_callbacks_test", "capi_hosts_test", "capi_wrapper_test"]
TABLES = ["strategy", "template", "evaluator", "model"]
CLANG = os.environ.get("KF_SANITIZING_CLANG", "clang-19")


def build(kf, sanitizer):
    folder = kf.build / f"sanitize-{sanitizer}"
    cache = (kf.build / "CMakeCache.txt").read_text().splitlines()
    settings = [f"-D{line}" for line in cache if line.startswith("Catch2_DIR")]
    settings += [f"-DCMAKE_C_COMPILER={CLANG}", f"-DCMAKE_CXX_COMPILER={CLANG.replace('clang', 'clang++')}"]
    settings += [f"-DKF_SANITIZE={sanitizer}", "-DKF_BUILD_TESTS=ON", "-DCMAKE_BUILD_TYPE=None"]
    succeed(kf, "cmake", "-S", PROJECT, "-B", folder, "-GNinja", *settings)
    succeed(kf, "cmake", "--build", folder, "--parallel", len(os.sched_getaffinity(0)), "--target", *PROGRAMS)
    assert f"__{sanitizer[0]}san_" in succeed(kf, "nm", "-D", folder / "lib/libkf.so")
    (folder / "bin/kf-worker").unlink()
    (folder / "bin/kf-worker").symlink_to(kf.build / "bin/kf-worker")
    return folder


def test_eight_threads_share_a_context_under_thread_sanitizer(kf):
    folder = build(kf, "thread")
    for host in ("threads", "threads-tuning-misses"):
        passes_silently(kf, folder / "bin/capi_hosts_test", host, SCALE, {}, fake_backend(kf))
    for kind in TABLES:
        passes_silently(kf, folder / "bin/capi_callbacks_test", kind, SCALE, fake_backend(kf))
    passes_silently(kf, folder / "bin/capi_test")


def test_the_api_under_address_sanitizer(kf):
    folder = build(kf, "address")
    passes_silently(kf, folder / "bin/capi_test")
    passes_silently(kf, folder / "bin/capi_wrapper_test", SCALE, fake_backend(kf))
    for kind in TABLES:
        passes_silently(kf, folder / "bin/capi_callbacks_test", kind, SCALE, fake_backend(kf))
    for host in ("cycles", "threads-tuning-misses", "fork", "reaper"):
        passes_silently(kf, folder / "bin/capi_hosts_test", host, SCALE, {}, fake_backend(kf))
    # Python is not instrumented, and never frees all that it holds.
    runtime = succeed(kf, CLANG, f"-print-file-name=libclang_rt.asan-{os.uname().machine}.so").strip()
    misuse = [sys.executable, "-B", PROJECT / "tests/capi/misuse.py", folder / "lib/libkf.so", SCALE]
    succeed(kf, *misuse, LD_PRELOAD=f"{runtime} libstdc++.so.6", ASAN_OPTIONS="detect_leaks=0")
