"""`pytest --cuwidth`. pytest loads this in every run, so all else is imported only when that option is given."""

from __future__ import annotations

from typing import Any


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("cuwidth", "32/64-bit width faults in Triton kernels")
    group.addoption(
        "--cuwidth", action="store_true", help="run the tests with no GPU, and check the kernels that they launch"
    )
    group.addoption("--cuwidth-arch", metavar="ARCH", help="the GPU to stand in for (default: sm_90)")
    group.addoption("--cuwidth-output", metavar="FOLDER", help="keep the recording in this folder")
    group.addoption("--cuwidth-args", metavar="OPTIONS", default="", help="further options of `cuwidth check`")


def pytest_load_initial_conftests(early_config: Any) -> None:
    """A `conftest.py` may ask for a GPU as it is imported, which pytest does last in this hook."""
    options = early_config.known_args_namespace
    if options.cuwidth and not (options.help or options.version):
        from cuwidth.recording.suite import Suite

        early_config.pluginmanager.register(Suite(early_config), "cuwidth-suite")


def pytest_configure(config: Any) -> None:
    options = config.option
    if not options.cuwidth and (options.cuwidth_arch or options.cuwidth_output or options.cuwidth_args):
        import pytest

        raise pytest.UsageError("--cuwidth-arch, --cuwidth-output and --cuwidth-args need --cuwidth")
