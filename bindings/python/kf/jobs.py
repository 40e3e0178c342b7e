"""What the commands do. Options are their flags, with _ for -: `evaluations=20, time="30s"`."""

import contextlib
import ctypes
import json
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from kf.errors import CancelledError, Error
from kf.library import (
    Callbacks,
    Json,
    ProgressCallback,
    ReferenceCallback,
    call_for_json,
    encode,
    encode_path,
    library,
    new_context,
)
from kf.progress import ProgressLine, has_audience
from kf.result import Result
from kf.task import Task, TaskLike, as_task

# True or False to show or hide it, None to show it in terminals and notebooks, or a function that gets
# each report and ends the search by returning true.
Progress: TypeAlias = bool | Callable[[Json], object] | None
ReferenceFunction: TypeAlias = Callable[..., Any] | None


class _Job:
    """One call, with its callbacks. No exception can cross C, so one that they raise waits here."""

    def __init__(self, task: Task, reference: ReferenceFunction, progress: Progress) -> None:
        self._task = task
        self._context = new_context()
        self._failure: BaseException | None = None
        self._is_interrupted = False
        self._line = ProgressLine(task.name)
        is_shown = progress is True or (progress is None and has_audience())
        self._progress = progress if callable(progress) else self._line if is_shown else None
        # There is always a progress callback, because Python handles signals only while it runs.
        self._callbacks = Callbacks(ctypes.sizeof(Callbacks), None, ProgressCallback(self._on_progress))
        if reference is not None:
            from kf.reference import Reference  # It needs NumPy, which is slow to import.

            self._reference = Reference(reference, task)
            self._callbacks.reference = ReferenceCallback(self._on_reference)

    def run(self, function: str, *arguments: object, options: Mapping[str, object]) -> Json:
        first = (self._context, self._task.handle, *arguments)
        try:
            with self._cancelling_on_interrupt():
                result = call_for_json(function, *first, encode(options), ctypes.byref(self._callbacks))
        except Error as error:
            if self._failure is None and self._is_interrupted and isinstance(error, CancelledError):
                raise KeyboardInterrupt from None
            if self._failure is None:
                raise
        finally:
            self._line.close()
        if self._failure is not None:
            raise self._failure
        return result

    @contextlib.contextmanager
    def _cancelling_on_interrupt(self) -> Iterator[None]:
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, self._on_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_interrupt(self, *_: object) -> None:
        self._is_interrupted = True
        library().kf_cancel(self._context)

    def _guarded(self, action: Callable[[], object]) -> int:
        if self._failure is None:
            try:
                return 1 if action() else 0
            except BaseException as failure:
                self._failure = failure
        # The first ends the search, and the second gives up the winner's checks.
        for _ in range(2):
            library().kf_cancel(self._context)
        return 1

    def _on_progress(self, _: object, text: bytes) -> int:
        return self._guarded(lambda: self._progress and self._progress(json.loads(text)))

    def _on_reference(self, _: object, call: Any) -> int:
        return self._guarded(lambda: self._reference(call.contents))


def optimize(
    task: TaskLike, *, reference: ReferenceFunction = None, progress: Progress = None, **options: object
) -> Result:
    """Searches, confirms and certifies one winner for each of the task's shapes.

    The first Ctrl-C ends the search, and its best so far is still checked and returned.
    """
    task = as_task(task)
    return Result(task, _Job(task, reference, progress).run("kf_optimize", options=options), options)


def check(
    task: TaskLike,
    candidate: str | os.PathLike[str],
    *,
    reference: ReferenceFunction = None,
    progress: Progress = None,
    **options: object,
) -> Json:
    """Gives a candidate file every check that a winner gets. A wrong one is a `verdict`, not an exception."""
    return _Job(as_task(task), reference, progress).run("kf_check", encode_path(candidate), options=options)


def profile(
    task: TaskLike,
    candidate: str | os.PathLike[str] | None = None,
    *,
    progress: Progress = None,
    **options: object,
) -> Json:
    """The roofline position and findings of a candidate file, or of the starting kernel."""
    path = None if candidate is None else encode_path(candidate)
    return _Job(as_task(task), None, progress).run("kf_profile", path, options=options)


def space(task: TaskLike) -> Json:
    """Counts the knob combinations that pass every `require`."""
    return call_for_json("kf_space", new_context(), as_task(task).handle)


def devices() -> Json:
    """What can be used here, and why the rest cannot."""
    return call_for_json("kf_devices", new_context())
