"""A CMake project that builds one kernel with kf_add_kernel."""

import subprocess

from conftest import BUILD, PROJECT


def write_project(kf, arguments):
    kf.write("main.c", '#include "mine.h"\nint main(void) { return (int)mine_scratch_bytes(NULL, 4); }\n')
    kf.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.25)
        project(app C)
        add_executable(kf::cli IMPORTED)
        set_target_properties(kf::cli PROPERTIES IMPORTED_LOCATION "{BUILD}/bin/kf")
        include("{PROJECT}/cmake/KfAddKernel.cmake")
        kf_add_kernel(mine {arguments})
        add_executable(app main.c)
        target_link_libraries(app PRIVATE mine)""",
    )


def build_project(kf, *settings):
    """Whether it configured and built, and what was printed."""
    for command in (["-B", "the build", *settings], ["--build", "the build"]):
        done = subprocess.run(
            ["cmake", *command],
            cwd=kf.folder,
            env=kf.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            break
    return done.returncode == 0, done.stdout + done.stderr
