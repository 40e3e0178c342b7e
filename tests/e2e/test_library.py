"""libkf.so as a C program meets it."""

import subprocess
import sys
from pathlib import Path

from kernels import wasteful_task


def run(kf, *command):
    return subprocess.run(
        command, cwd=kf.folder, env=kf.environment, capture_output=True, text=True, check=False
    )


def test_a_strict_c99_program_tunes_a_kernel_and_the_library_prints_nothing(kf):
    result = run(kf, kf.build / "bin/capi_test")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_only_kf_symbols_are_exported(kf):
    symbols = run(kf, "nm", "--dynamic", "--defined-only", "-j", kf.build / "lib/libkf.so").stdout.split()
    assert "kf_optimize" in symbols
    assert all(symbol.startswith("kf_") for symbol in symbols)


def test_an_installed_and_moved_copy_serves_the_c_example(kf):
    assert run(kf, "cmake", "--install", kf.build, "--prefix", "first").returncode == 0
    (kf.folder / "first").rename(kf.folder / "moved")
    kf.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(client C)\nfind_package(kf REQUIRED)\n"
        f'add_executable(tune "{kf.examples}/c_program/tune.c")\ntarget_link_libraries(tune kf::kf)\n',
    )
    assert run(kf, "cmake", "-S.", "-Bclient", f"-DCMAKE_PREFIX_PATH={kf.folder / 'moved'}").returncode == 0
    assert run(kf, "cmake", "--build", "client").returncode == 0
    result = run(kf, "client/tune", wasteful_task(kf), '{"no_certify": true}')
    assert (result.returncode, "tune WASTE = 0, 2000" in result.stdout) == (0, True)
    assert run(kf, "moved/bin/kf", "devices").returncode == 0


def test_the_layer_check_catches_an_include_that_points_backwards(kf):
    script = Path(__file__).parents[2] / "scripts/check_layers.py"
    kf.write("lib/engine/fine.cpp", '#include "task/task.hpp"\n')
    assert run(kf, sys.executable, script).returncode == 0
    kf.write("lib/task/backwards.cpp", '#include "engine/engine.hpp"\n')
    assert "task comes before engine" in run(kf, sys.executable, script).stderr
