"""Gives Triton a driver with no GPU behind it, and kernels that record a launch instead of running.

Triton's own code still binds the arguments, specialises on them, applies heuristics and computes the grid.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import operator
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaDriver
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from . import arguments, values
from .builds import Build, Compiler
from .cache import Cache
from .gpus import KIB, Gpu
from .journal import Journal
from .patches import Patches, returning
from .sites import current_site


class _Driver(CudaDriver):  # type: ignore[misc]
    def __init__(self, gpu: Gpu) -> None:
        properties = {
            "max_shared_mem": gpu.shared_bytes,
            "multiprocessor_count": gpu.multiprocessors,
            "max_num_regs": 64 * KIB,
            "warpSize": 32,
            # An H100's, which only estimates of speed use.
            "sm_clock_rate": 1_980_000,
            "mem_clock_rate": 2_619_000,
            "mem_bus_width": 5120,
        }
        self.utils = SimpleNamespace(get_device_properties=returning(properties))
        self.get_device_capability = returning(divmod(gpu.capability, 10))
        self.get_current_device = self.get_current_stream = self.set_current_device = returning(0)


def _widened(kind: Any) -> Any:
    if isinstance(kind, tuple):
        items = [_widened(item) for item in kind]
        return kind._make(items) if hasattr(kind, "_make") else tuple(items)
    return "i64" if kind == "i32" else kind


def _narrow_parameters(source: Any) -> list[str]:
    """Triton types an integer by its value, unless its parameter is annotated."""
    fixed = {parameter.name for parameter in source.fn.params if parameter.annotation_type}
    return [name for name, kind in source.signature.items() if name not in fixed and _widened(kind) != kind]


def _widened_source(source: Any, names: list[str]) -> Any:
    signature = {name: _widened(kind) if name in names else kind for name, kind in source.signature.items()}
    return type(source)(source.fn, signature, source.constants, source.attrs)


class Kernel:
    """Stands in for Triton's CompiledKernel."""

    function = packed_metadata = None
    n_regs, n_spills = 32, 0  # only ptxas knows them
    _init_handles = launch_metadata = returning(None)

    def __init__(self, launcher: Launcher, source: Any, options: dict[str, Any], *, widens: bool) -> None:
        self.src = source
        self.build = launcher.compiler.compile(source, options)
        self._launcher = launcher
        self._options = options
        self.wide_build = self._widened_build(_narrow_parameters(source) if widens else [])

    def _widened_build(self, names: list[str]) -> Future[Build] | None:
        if not names:
            return None
        return self._launcher.compiler.compile(_widened_source(self.src, names), self._options, is_optional=True)

    @functools.cached_property
    def partly_wide(self) -> tuple[Future[Build] | None, list[str]]:
        """A build with each integer widened that Triton accepts so, and the names of the others."""
        accepted: list[str] = []
        refused: list[str] = []
        for name in _narrow_parameters(self.src):
            is_accepted = self._launcher.compiler.accepts(_widened_source(self.src, [*accepted, name]), self._options)
            (accepted if is_accepted else refused).append(name)
        return self._widened_build(accepted), refused

    @property
    def shortage(self) -> str | None:
        """What keeps the GPU from launching the build. This waits for it."""
        return None if self.build.exception() else self._launcher.gpu.shortage(self.build.result().metadata)

    @property
    def metadata(self) -> SimpleNamespace:
        return SimpleNamespace(**self.build.result().metadata)

    @property
    def name(self) -> Any:
        return self.metadata.name

    @property
    def hash(self) -> Any:
        return self.metadata.hash

    @property
    def asm(self) -> dict[str, str]:
        ptx = self.build.result().ptx
        return {file.suffix[1:]: file.read_text(encoding="utf-8") for file in ptx.parent.glob(f"{ptx.stem}.*")}

    def run(self, x: int, y: int, z: int, *args: Any) -> None:
        """The arguments follow a stream, a function, two kinds of metadata and two hooks."""
        self._launcher.launch(self, (x, y, z), args[6:])

    def __getitem__(self, grid: Sequence[int]) -> Any:
        return lambda *args, stream=None: self._launcher.launch(self, (*grid, 1, 1)[:3], args)


class _Launch(NamedTuple):
    kernel: Kernel
    grid: list[int]
    args: Sequence[Any]


def _scalars(launch: _Launch) -> list[int]:
    return [value for value in launch.args if isinstance(value, int)]


def _tensors(launch: _Launch) -> list[torch.Tensor]:
    return [value for value in launch.args if isinstance(value, torch.Tensor)]


class _Thread(threading.local):
    alternatives: list[_Launch] | None = None


class Launcher:
    def __init__(self, gpu: Gpu, compiler: Compiler, journal: Journal) -> None:
        self.gpu = gpu
        self.compiler = compiler
        self._journal = journal
        self._thread = _Thread()

    @contextlib.contextmanager
    def alternatives(self) -> Iterator[None]:
        """Of the launches within this, a GPU would run one. They compile together, and all see the same contents."""
        if self._thread.alternatives is not None:
            yield
            return
        launches = self._thread.alternatives = []
        try:
            yield
        finally:
            self._thread.alternatives = None
            with values.unmasked():
                # Configurations that share a build and a grid are one launch.
                distinct = {(launch.kernel.build, *launch.grid, *_scalars(launch)): launch for launch in launches}
                for tensor in self._record_those_that_fit(list(distinct.values())):
                    values.forget(tensor)

    def launch(self, kernel: Kernel, grid: Sequence[Any], args: Sequence[Any]) -> None:
        sizes = [operator.index(size) for size in grid]
        if all(sizes):  # Triton skips an empty grid
            with self.alternatives():
                assert self._thread.alternatives is not None
                self._thread.alternatives.append(_Launch(kernel, sizes, args))

    def _record_those_that_fit(self, launches: list[_Launch]) -> list[torch.Tensor]:
        """Returns the tensors that any of them may have written."""
        fitting = [launch for launch in launches if not launch.kernel.shortage]
        if launches and not fitting:
            kernel = launches[0].kernel
            reason = "it cannot launch: it" if len(launches) == 1 else "no configuration can launch: the first"
            self._journal.add_remark(f"{kernel.src.name} is not checked, since {reason} {kernel.shortage}")
            return _tensors(launches[0])
        return [tensor for launch in fitting for tensor in self._record(launch)]

    def _record(self, launch: _Launch) -> list[torch.Tensor]:
        """Returns the tensors that the kernel may have written."""
        build = self._finished(launch.kernel.build, f"a build of {launch.kernel.src.name} is not checked")
        if not build:
            return _tensors(launch)
        parameters = arguments.parameters_of(launch.kernel.src, build, launch.args)
        self._write(launch, build, parameters, {})
        if wide_build := self._widest_build(launch.kernel):
            self._write(launch, wide_build, parameters, {"widened": True})
        written = (arguments.tensor_of(each) for i, each in enumerate(parameters) if i in build.written)
        return [tensor for tensor in written if tensor is not None]

    def _widest_build(self, kernel: Kernel) -> Build | None:
        if not kernel.wide_build:
            return None
        subject = f"{kernel.src.name} is not checked with 64-bit integer arguments"
        future = kernel.wide_build
        if future.exception():
            fallback, refused = kernel.partly_wide
            if fallback and refused:
                self._finished(future, f"{kernel.src.name} is not checked with {', '.join(refused)} in 64 bits")
                future = fallback
        build = self._finished(future, subject)
        if build and (shortage := self.gpu.shortage(build.metadata)):
            self._journal.add_remark(f"{subject}, since that build {shortage}")
            return None
        return build

    def _finished(self, build: Future[Build], consequence: str) -> Build | None:
        if isinstance(error := build.exception(), OSError):
            raise error
        if error:
            self._journal.add_remark(f"{consequence}, since Triton cannot compile that: {error}")
        return None if error else build.result()

    def _write(
        self, launch: _Launch, build: Build, parameters: list[arguments.Parameter], more: dict[str, Any]
    ) -> None:
        x, y, z = launch.grid
        line = {
            "kernel": build.metadata["name"],
            "grid": [x * build.metadata["num_ctas"], y, z],
            "block": [32 * build.metadata["num_warps"], 1, 1],
            "shared_bytes": build.metadata["shared"],
            "arguments": arguments.describe(parameters, build),
        }
        self._journal.add_launch({**line, **more}, build.ptx, current_site())


def _run_every_config(launcher: Launcher, tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """Which configuration wins depends on the GPU, and their verdicts differ. The first that fits is the best."""
    tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
    configs = tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs
    kernels, failure = [], None
    with launcher.alternatives():
        for config in configs:
            settings = {**kwargs, **config.all_kwargs()}
            if config.pre_hook:
                config.pre_hook({**tuner.nargs, **settings})
            try:
                kernels.append((config, tuner.fn.run(*args, **settings)))
            except CompileTimeAssertionFailure as error:  # the autotuner passes over these too
                failure = error
    if failure and not kernels:
        raise failure
    tuner.best_config, kernel = next((each for each in kernels if not each[1].shortage), kernels[0])
    return kernel


def install(patches: Patches, gpu: Gpu, cache: Cache, journal: Journal) -> Launcher:
    patches.callback(vars(triton.runtime.driver).update, dict(vars(triton.runtime.driver)))
    triton.runtime.driver.set_active(_Driver(gpu))
    patches.set(CudaDriver, "is_active", staticmethod(returning(True)))
    compiler = Compiler(GPUTarget("cuda", gpu.capability, 32), cache)
    patches.callback(compiler.close)
    launcher = Launcher(gpu, compiler, journal)

    def compile_kernel(
        source: Any, target: Any = None, options: Any = None, *, widens: bool = False, **_: Any
    ) -> Kernel:
        return Kernel(launcher, source, options or {}, widens=widens)

    run = JITFunction.run
    adopted: set[int] = set()

    def run_function(function: Any, *args: Any, **kwargs: Any) -> Any:
        """A function gets new tables of kernels, so that real ones and stand-ins never mix."""
        if id(function) not in adopted:
            adopted.add(id(function))
            patches.set(function, "device_caches", collections.defaultdict(function.create_binder))
            patches.set(function, "compile", None)
            function.device_caches[0] = function.create_binder()  # which sets `compile`
            function.compile = functools.partial(compile_kernel, widens=True)
        return run(function, *args, **kwargs)

    patches.set(JITFunction, "run", run_function)
    patches.set(Autotuner, "run", lambda *args, **kwargs: _run_every_config(launcher, *args, **kwargs))
    for module in (triton, triton.compiler):
        patches.replace(module, "compile", compile_kernel)
    return launcher
