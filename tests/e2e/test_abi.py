"""scripts/abi.py, on this build and on copies of it with a planted change."""

import shutil
import sys

import pytest
from embedding import PROJECT, run, succeed


def guard(kf, library, include=PROJECT / "include"):
    return run(kf, sys.executable, "-B", PROJECT / "scripts/abi.py", library, "--include", include)


def changed_headers(kf, old, new):
    include = shutil.copytree(PROJECT / "include", kf.folder / "include")
    text = (include / "kf/kf.h").read_text()
    assert old in text
    (include / "kf/kf.h").write_text(text.replace(old, new, 1))
    return include


def stub_library(kf, without=None, extra=()):
    names = succeed(kf, "nm", "-Dj", "--defined-only", kf.build / "lib/libkf.so").split()
    kf.write("stub.c", "".join(f"void {name}(void) {{}}\n" for name in [*names, *extra] if name != without))
    succeed(kf, "cc", "-shared", "stub.c", "-o", "stub.so")
    return kf.folder / "stub.so"


def test_all_that_was_released_still_holds(kf):
    result = guard(kf, kf.build / "lib/libkf.so")
    assert result.returncode == 0, result.stderr
    assert "libkf.so.0 " in succeed(kf, "ldd", kf.build / "bin/capi_test")


def test_a_new_function_and_a_new_last_member_are_allowed(kf):
    include = changed_headers(kf, "} kf_callbacks;", "void* later; } kf_callbacks; void kf_later(void);")
    assert guard(kf, stub_library(kf, extra=["kf_later"]), include).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("  void* user_data;", "void* first; void* user_data;", "member kf_callbacks.user_data at 8"),
        ("const int64_t* sizes;", "const int32_t* sizes;", "member kf_reference_call.sizes"),
        ("} kf_callbacks;", "int32_t flag; } kf_callbacks;", "padding"),
        ("KF_MISSING = 3", "KF_MISSING = 6", "constant KF_MISSING = 3"),
        ("size_t shape_index", "int32_t shape_index", "function kf_result_source"),
        ("typedef int32_t kf_status", "typedef int64_t kf_status", "type kf_status"),
    ],
)
def test_a_changed_header_is_caught(kf, old, new, complaint):
    assert complaint in guard(kf, kf.build / "lib/libkf.so", changed_headers(kf, old, new)).stderr


def test_a_lost_or_stray_symbol_is_caught(kf):
    assert "not declared: helper" in guard(kf, stub_library(kf, extra=["helper"])).stderr
    library = stub_library(kf, without="kf_cancel")
    assert "not exported: kf_cancel" in guard(kf, library).stderr
    include = changed_headers(kf, "void kf_cancel(kf_context* context);", "")
    assert "lost or changed: function kf_cancel" in guard(kf, library, include).stderr
