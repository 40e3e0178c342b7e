"""What the tests of kf as a library share."""

import json
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SCALE = PROJECT / "tests/capi/scale.json"


def run(kf, *command, **environment):
    return subprocess.run(
        [str(word) for word in command],
        cwd=kf.folder,
        env={**kf.environment, **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=3600,
        check=False,
    )


def succeed(kf, *command, **environment):
    """Returns what the command printed."""
    result = run(kf, *command, **environment)
    assert result.returncode == 0, f"{command}\n{result.stdout[-3000:]}{result.stderr[-6000:]}"
    return result.stdout


def fake_backend(kf):
    return {"backend_plugin": str(kf.build / "lib/libcapi_fake_plugin.so")}


def passes_silently(kf, program, *arguments, **environment):
    """For the programs of tests/capi, where any output would be the library's."""
    words = [json.dumps(each) if isinstance(each, dict) else each for each in arguments]
    result = run(kf, program, *words, **environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", ""), result.stderr[-6000:]
