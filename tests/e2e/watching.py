"""What a run in progress shows from outside."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_trials(kf):
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"file:{kf.archive}?mode=rw", uri=True)) as db,
    ):
        return db.execute("SELECT knobs, time_us FROM trial_results").fetchall()
    return []


def command_lines():
    """Of every process on the machine, with its id. They need not be UTF-8."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            yield int(process.name), os.fsdecode((process / "cmdline").read_bytes())


def workers(kf, slot=""):
    """Every worker's command line names its run's folder."""
    parts = ("kf-worker", str(kf.folder), slot)
    return [pid for pid, words in command_lines() if all(part in words for part in parts)]
