"""The hooks of `pytest --cuwidth`: records a whole run, checks what it launched, and fails by the report."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from cuwidth import _native

from .cache import default_folder
from .journal import FILE_NAME, gather
from .patches import Patches
from .session import DEFAULT_ARCH, CannotRecord, recording_into
from .sites import Site

_WORKERS_FOLDER = "CUWIDTH_PYTEST_WORKERS"  # where xdist's workers record, each in a folder of its own


class Suite:
    def __init__(self, config: Any) -> None:
        options = config.known_args_namespace
        patches = Patches()
        config.add_cleanup(patches.close)
        self._is_worker = "PYTEST_XDIST_WORKER" in os.environ and _WORKERS_FOLDER in os.environ
        self._output = options.cuwidth_output and Path(options.cuwidth_output).resolve()
        try:
            if self._is_worker:
                folder = Path(tempfile.mkdtemp(dir=os.environ[_WORKERS_FOLDER]))
            else:
                self._command = [_native.program(), "check", *shlex.split(options.cuwidth_args)]
                self._workers = Path(patches.enter_context(tempfile.TemporaryDirectory(prefix="cuwidth-")))
                patches.set_variable(_WORKERS_FOLDER, str(self._workers))
                folder = self._output or self._workers
            recording = recording_into(folder, options.cuwidth_arch or DEFAULT_ARCH, default_folder())
            self._journal = patches.enter_context(recording)
        except (CannotRecord, _native.Error, ValueError) as error:
            raise pytest.UsageError(f"--cuwidth: {error}") from error
        self._launches_before = self._inventions_before = 0
        self._has_ended: dict[str, bool] = {}  # for each test that launched a kernel
        self._report: str | None = None

    def pytest_runtest_logstart(self) -> None:
        self._launches_before = self._journal.launch_count
        self._inventions_before = self._journal.invention_count
        self._journal.asserted_invention = None

    @pytest.hookimpl(wrapper=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if call.when != "call":
            return report
        if self._journal.launch_count > self._launches_before:
            report.cuwidth_has_ended = call.excinfo is None  # xdist carries a report's attributes
        if report.failed and call.excinfo:
            lines = [(str(entry.path), entry.lineno + 1) for entry in call.excinfo.traceback]
            own = [line for file, line in lines if file == str(item.path)] or [(item.location[1] or 0) + 1]
            site = Site(str(item.path), own[-1], ())
            self._journal.add_remark(f"{item.name} stopped early with {call.excinfo.typename}", site)
            asserted = self._journal.asserted_invention
            if self._journal.invention_count > self._inventions_before or (asserted and asserted[:2] in lines):
                report.outcome, report.wasxfail = "skipped", "cuwidth invented a value that it read"
        return report

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "cuwidth_has_ended"):
            self._has_ended[report.nodeid] = report.cuwidth_has_ended

    @pytest.hookimpl(trylast=True)  # type: ignore[untyped-decorator]
    def pytest_sessionfinish(self, session: Any) -> None:
        self._journal.close()
        if self._is_worker or session.config.option.collectonly:
            return
        files = [self._journal.path, *sorted(self._workers.glob(f"*/{FILE_NAME}"))]
        if self._output:
            files = [gather(files, self._output)]
        if not self._check(files, session.config) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _check(self, files: list[Path], config: Any) -> bool:
        is_coloured = config.pluginmanager.has_plugin("terminalreporter") and config.get_terminal_writer().hasmarkup
        options = [*(f"--launches={file}" for file in files), *(["--color=always"] if is_coloured else [])]
        try:
            run = subprocess.run(
                [*self._command[:2], *options, *self._command[2:]],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=config.invocation_params.dir,
                env={**os.environ, "CUWIDTH_PYTHON": sys.executable},  # with which --fix compiles again
                check=False,
            )
        except OSError as error:
            self._report = f"cannot run {self._command[0]}: {error.strerror}\n"
            return False
        self._report = run.stdout.decode(errors="replace")
        return run.returncode == 0

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._report is None:
            return
        terminalreporter.section("cuwidth")
        terminalreporter.write(self._report)
        ended, total = sum(self._has_ended.values()), len(self._has_ended)
        terminalreporter.line(f"{ended} of {total} tests that launched a kernel ran to their end")
