"""The archive's commands on real runs, and runs on archives and disks that are in trouble."""

import contextlib
import json
import os
import random
import shlex
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from conftest import Kf
from kernels import kernel, write_task

FORMATS = Path(__file__).parents[1] / "archive/formats"
QUICK = ["--no-certify", "--no-profile"]


def cheap_task(kf, count):
    """The knob is an argument, so every trial shares one binary."""
    launch = "launch twice(x, y, N + 0 * K) grid(cdiv(N, 64)) block(64)"
    return write_task(kf, kernel(directives=[f"tune K = range({count})"], launch=launch))


def query(archive, sql):
    with contextlib.closing(sqlite3.connect(f"file:{archive}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """A finished search of `cheap_task(kf, 6)`, for tests to copy the archive of."""
    kf = Kf(tmp_path_factory.mktemp("searched"))
    kf.optimized = kf.result("optimize", cheap_task(kf, 6), *QUICK)
    return kf


def test_the_commands_on_a_real_run(kf, searched):
    assert kf.result("archive", "list")["tasks"] == []
    for words in (["show", "twice"], ["export"], ["prune", "--all"]):
        assert "no such file" in kf.run("archive", *words).stderr
    assert not kf.archive.exists()
    task = cheap_task(kf, 6)
    shutil.copy(searched.archive, kf.archive)
    winner = searched.optimized["shapes"][0]
    assert kf.run("archive", "list", "--newer-than=1d").stdout.splitlines()[1].split()[0] == "twice"
    [shape] = kf.result("archive", "show", task)["shapes"]
    [trial] = [each for each in shape["best"] if each["winner"]]
    assert trial["knobs"] == winner["knobs"]
    assert trial["trial"] in kf.run("archive", "show", "twice").stdout
    assert (kf.folder / "twice.cl").read_text() in kf.run("archive", "show", trial["trial"]).stdout

    lines = [json.loads(line) for line in kf.run("archive", "export").stdout.splitlines()]
    assert sorted(line["knobs"]["K"] for line in lines) == list(range(6))
    assert "6 trials" in kf.run("archive", "export", "--search", trial["search"], "--out=space.csv").stdout
    assert kf.result("replay", "space.csv")["fraction_of_optimum"] == 1

    assert "6 trials" in kf.run("archive", "merge", kf.archive, kf.archive, "--archive=copy.db").stdout
    assert kf.result("archive", "list", "--archive=copy.db")["trials"] == 6
    for words in ([], ["--older-than=30"], ["--older-than=6m"], ["--all", "--limit=1"]):
        assert kf.run("archive", "prune", *words).status == 2
    assert "Would remove" in kf.run("archive", "prune", "--all", "--dry-run").stdout
    assert kf.result("archive", "prune", "--task=twice")["removed"]["trials"] in (4, 5)
    assert trial in kf.result("archive", "show", "twice")["shapes"][0]["best"]


def test_show_tells_versions_apart(kf, searched):
    task = cheap_task(kf, 6)
    shutil.copy(searched.archive, kf.archive)
    assert "Outdated" not in kf.run("archive", "show", task).stdout
    cheap_task(kf, 7)
    shown = kf.run("archive", "show", task).stdout
    assert "have changed since" in shown and "winner of that version" in shown

    assert kf.result("optimize", task, "--evaluations=1", *QUICK)["evaluations"]["cached"] == 0
    with contextlib.closing(sqlite3.connect(kf.archive)) as database, database:
        database.execute("UPDATE timings SET time_us = 1e-3 WHERE knobs = '{\"K\":1}'")
        database.execute("""UPDATE winners SET content = json_set(content, '$.winner.knobs.K', 0)""")
    present, outdated = kf.run("archive", "show", "twice").stdout.split("Outdated")
    assert present.rstrip().endswith("K=0  winner") and "a later run had another twice.cl" in outdated
    assert "K=1  not confirmed faster" in outdated
    search = present.splitlines()[1].split()[0][:6]
    assert ": 1 trial, 1 correct" in kf.run("archive", "show", search).stdout
    assert "1 trial of 1 search " in kf.run("archive", "export", "--search", search, "--out=one.csv").stdout


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_is_read_as_it_is_and_upgraded_only_to_be_written(kf, version):
    old = kf.folder / "old.db"
    with contextlib.closing(sqlite3.connect(old)) as database:
        database.executescript((FORMATS / f"{version}.sql").read_text())
    os.utime(old, (0, time.time() - 10 * 86400))
    task = write_task(kf, name="another")
    before, files = old.read_bytes(), set(kf.folder.iterdir())

    def exported(archive):
        return kf.result("archive", "export", "--older-than=9d", "--archive", archive)["text"]

    trials = exported(old)
    assert len(trials.splitlines()) == 3
    kf.result("archive", "prune", "--all", "--dry-run", "--archive", old)
    kf.result("archive", "merge", old)
    assert "has no trials of this task" in kf.run("report", task, "--archive", old).stderr
    assert (old.read_bytes(), set(kf.folder.iterdir())) == (before, files | {kf.archive})
    assert exported(kf.archive) == trials
    assert kf.result("archive", "merge", kf.archive, "--archive", old)["sources"][0]["trials"] == 0
    assert exported(old) == trials
    for sql in ("PRAGMA user_version", "SELECT name FROM sqlite_master ORDER BY name"):
        assert query(old, sql) == query(kf.archive, sql)


def test_a_run_sets_a_corrupt_archive_aside_and_goes_on_from_its_trials(kf, searched):
    task = cheap_task(kf, 6)
    damaged = bytes(4096) + searched.archive.read_bytes()[4096:]
    kf.archive.write_bytes(damaged)
    for words in (["report", task], ["archive", "list"], ["archive", "prune", "--all"]):
        assert "the archive is corrupt" in kf.run(*words).stderr
    result = kf.result("optimize", task, *QUICK)
    assert result["evaluations"]["cached"] == 6
    assert any("set aside as archive.db.corrupt-1" in each for each in result["warnings"])
    assert (kf.folder / "archive.db.corrupt-1").read_bytes() == damaged


def test_a_rescue_counts_the_trials_whose_search_is_lost_and_a_run_finds_them_again(kf, searched):
    ((page,),) = query(searched.archive, "SELECT rootpage FROM sqlite_master WHERE name = 'searches'")
    damaged = bytearray(searched.archive.read_bytes())
    damaged[4096 * (page - 1) : 4096 * page] = bytes(4096)
    (kf.folder / "damaged.db").write_bytes(damaged)
    (warning,) = kf.result("archive", "merge", "damaged.db")["warnings"]
    assert "For 6 of them the record of their task is lost" in warning
    assert kf.result("optimize", cheap_task(kf, 6), *QUICK)["evaluations"]["cached"] == 6
    assert kf.result("archive", "list")["trials"] == 6


def on_small_disk(kf, script):
    """Runs shell lines with the archive on 4 MB mounted at disk/. `run NAME ...` notes what kf says."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs a mount namespace")
    opening = f"""set -e; mkdir disk; mount -t tmpfs -o size=4m tmpfs disk; export KF_ARCHIVE=disk/archive.db
        run() {{ name=$1; shift; status=0
                 {shlex.quote(str(kf.build / "bin/kf"))} "$@" --json > $name.json || status=$?
                 echo $status > $name.status; }}
        fill() {{ cat /dev/zero >> disk/filler || true; }}
    """
    subprocess.run(
        ["unshare", "-rm", "bash", "-c", opening + script], cwd=kf.folder, env=kf.environment, check=True
    )
    return {
        path.stem: {**json.loads(path.with_suffix(".json").read_text()), "exit": int(path.read_text())}
        for path in kf.folder.glob("*.status")
    }


def test_a_full_or_read_only_disk_costs_no_trial_and_no_earlier_file(kf):
    cheap_task(kf, 6)
    runs = on_small_disk(
        kf,
        """search="optimize task.json --no-certify --no-profile"
        run first $search --evaluations=3 --out=disk/out; run earlier archive export --out=disk/out/trials.csv
        cp -r disk/out before; echo > disk/kf.lock
        fill; run full $search --evaluations=4 --out=disk/out --lock=disk/kf.lock
        run listed archive list; run exported archive export --out=disk/out/trials.csv
        diff -r before disk/out; [[ $(wc -c < disk/kf.lock) == 1 ]]
        rm disk/filler; mount -o remount,ro disk
        run read_only $search --evaluations=4; run pruned archive prune --all""",
    )
    for name, cause in (("full", "No space left"), ("read_only", "read-only")):
        assert runs[name]["evaluations"]["cached"] == 3
        assert runs[name]["shapes"][0]["source"]
        assert any("cannot write the archive" in each and cause in each for each in runs[name]["warnings"])
    assert (runs["full"]["exit"], runs["read_only"]["exit"]) == (3, 0)
    assert "No space left" in runs["full"]["lock"]["error"] and "No space left" in runs["full"]["out_error"]
    assert runs["listed"]["trials"] == 3
    assert "No space left" in runs["exported"]["error"]
    assert "read-only" in runs["pruned"]["error"]


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_kills_at_random_moments_lose_no_stored_trial(kf, kills):
    """A quarter of them hit a run's start, a quarter a merge or a prune, and the rest a search."""
    search = ["optimize", cheap_task(kf, 100000), "--strategy=random", *QUICK]
    kf.result(*search, "--evaluations=2")
    kf.result("archive", "merge", kf.archive, "--archive=copy.db")
    draw = random.Random(0)

    def stored():
        exported = kf.result("archive", "export")["text"]
        return {(line["trial"], line["time_us"]) for line in map(json.loads, exported.splitlines())}

    seen = stored()
    for kill in range(kills):
        chore = draw.choice([["archive", "merge", "copy.db"], ["archive", "prune", "--binaries"]])
        is_chore = kill % 4 == 2
        with kf.start(*(chore if is_chore else [*search, "--time=1h", f"--seed={kill}"])) as process:
            while kill % 2 == 1 and len(now := stored()) == len(seen) and process.poll() is None:
                time.sleep(0.05)
            seen |= now if kill % 2 == 1 else set()
            time.sleep(draw.uniform(0, 0.03 if is_chore else 0.3))
            process.kill()
        now = stored()
        assert seen <= now
        seen = now
    result = kf.result(*search, f"--evaluations={len(seen)}")
    print(f"{len(seen)} trials outlived {kills} kills")
    assert result["evaluations"]["cached"] == len(seen)
    assert not [warning for warning in result["warnings"] if "archive" in warning]
    assert not list(kf.folder.glob("*.corrupt-*"))
    assert query(kf.archive, "PRAGMA integrity_check") == [("ok",)]
