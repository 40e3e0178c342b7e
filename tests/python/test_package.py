"""kf.optimize and kf.Kernel, on OpenCL."""

import json
import os
import signal
import sys
import types

import numpy as np
import pytest

import kf

QUICK = {"evaluations": 1, "no_certify": True}


def test_optimize_takes_a_python_reference_and_its_winner_runs(make_task):
    def reference(x, total, scale, *, N):  # noqa: N803
        assert x.shape == (N,)
        return {"y": scale * x.astype(np.float64) ** 2, "total": total + x}

    phases = set()
    task = make_task(accumulates=True)
    result = kf.optimize(task, reference=reference, progress=lambda each: phases.add(each["phase"]), **QUICK)
    assert result.json()["evaluations"]["correct"] == 1
    assert result.winners[0].knobs == {"BLOCK": 64}
    assert "baseline" in phases
    x, total, y = np.arange(70, dtype="f"), np.ones(70, "f"), np.empty(70, "f")
    kernel = result.kernel()
    kernel(x, total, y)
    np.testing.assert_allclose(y, 2 * x * x)
    kernel(x, total, y, -1)
    np.testing.assert_allclose((y, total), (-x * x, 1 + 2 * x))


def test_check_holds_a_file_to_the_reference(make_task, tmp_path):
    (tmp_path / "task.json").write_text(json.dumps(make_task()))
    (tmp_path / "square.cl").write_text(make_task()["source"])
    verdict = kf.check(tmp_path / "task.json", tmp_path / "square.cl", reference=lambda x, scale: scale * x)
    assert verdict["verdict"] == "wrong"
    assert kf.space(tmp_path / "task.json")["valid"] == 2


@pytest.mark.parametrize(
    ("reference", "error", "message"),
    [
        (lambda x, scale: 1 / 0, ZeroDivisionError, "zero"),
        (lambda x, scale: x[:1], kf.BadInputError, r"\[1\] for y"),
    ],
)
def test_a_reference_s_failure_comes_back_as_it_was(make_task, reference, error, message):
    with pytest.raises(error, match=message):
        kf.optimize(make_task(), reference=reference, **QUICK)


def test_ctrl_c_returns_the_best_so_far(make_task):
    task = make_task()
    task["source"] += "\n//kf tune UNUSED = range(10000)"
    sent = []

    def interrupt(progress):
        if progress["phase"] == "search" and not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))

    result = kf.optimize(task, progress=interrupt, time="10m", no_certify=True)
    assert result.stopped == "cancelled"
    assert "axpy" in result.winners[0].source
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_progress_rewrites_one_output_of_a_notebook(monkeypatch):
    shown = []
    cell = types.SimpleNamespace(update=lambda data, raw: shown.append(data["text/plain"]))
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=lambda *_, **__: cell))
    kf.progress.ProgressLine("t")(
        {"phase": "search", "elapsed_s": 2, "evaluations": 5, "best_us": 4, "baseline_us": 6}
    )
    assert shown == ["t: search, 2 s, 5 trials, best 4 us (1.50x)"]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(4, "f"),), r"takes \(x, y, scale\)"),
        ((np.ones(4), np.ones(4, "f")), "x must hold f32, not f64"),
        ((np.ones(8, "f")[::2], np.ones(4, "f")), "contiguous"),
        ((np.ones(4, "f"), np.ones(3, "f")), r"y has the shape \[3\], but must have \[4\]"),
        ((np.ones(4, "f"), read_only(np.ones(4, "f"))), "read-only"),
        (([1.0], np.ones(1, "f")), "DLPack"),
    ],
)
def test_a_kernel_refuses_tensors_that_do_not_fit(make_task, arguments, message):
    with pytest.raises(kf.BadInputError, match=message):
        kf.Kernel(make_task())(*arguments)


def test_bad_input_names_its_cause(make_task):
    with pytest.raises(kf.BadInputError, match="evaluations"):
        kf.optimize(make_task(), evaluatons=3)
    with pytest.raises(ValueError, match="shapes"):
        kf.Task(make_task() | {"shaeps": 1})
    with pytest.raises(kf.BadInputError, match="missing.json"):
        kf.optimize("missing.json")
