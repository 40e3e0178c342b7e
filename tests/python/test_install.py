"""What `pip install` gives, used from outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """
import json, sys, kf
result = kf.optimize(json.loads(sys.argv[1]), evaluations=1, no_certify=True)
assert not {"torch", "jax"} & sys.modules.keys()
print(kf.__file__, result.json()["evaluations"]["correct"])
"""


def run(*command, folder, **settings):
    environment = {key: value for key, value in os.environ.items() if key not in ("KF_LIBRARY", "PYTHONPATH")}
    finished = subprocess.run(
        command, cwd=folder, env=environment | settings, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def install_and_use(requirement, task, folder, *flags):
    site = folder / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        *flags,
        "--target",
        site,
        requirement,
        folder=folder,
    )
    printed = run(sys.executable, "-c", PROGRAM, json.dumps(task), folder=folder, PYTHONPATH=str(site))
    assert printed.split() == [str(site / "kf/__init__.py"), "1"]
    assert json.loads(run(site / "bin/kf", "devices", "--json", folder=folder, PYTHONPATH=str(site)))[
        "devices"
    ]
    assert (site / "kf/py.typed").exists()


def test_the_wheel_runs_the_main_job(project, build, make_task, tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", project]
    run(*command, folder=tmp_path, KF_PREBUILT=str(build))
    (wheel,) = tmp_path.glob("kf-*-py3-none-linux_*.whl")
    install_and_use(wheel, make_task(), tmp_path, "--no-index")


@pytest.mark.slow
def test_a_git_url_builds_and_runs_the_main_job(project, make_task, tmp_path):
    install_and_use(f"git+{project.as_uri()}", make_task(), tmp_path)
