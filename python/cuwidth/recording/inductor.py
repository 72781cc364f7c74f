"""Lets `torch.compile` generate Triton kernels for the stand-in GPU, and records every configuration of each.

Importing Inductor takes seconds, so that waits for the first call of `torch.compile`.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from . import values
from .device import StandInDevice
from .kernels import Launcher
from .patches import Patches, returning

_SETTINGS = {
    "compile_threads": 1,  # other processes would lack the stand-ins
    # These caches hold machine code.
    "fx_graph_cache": False,
    "fx_graph_remote_cache": False,
    "autotune_local_cache": False,
    "autotune_remote_cache": False,
    "bundle_triton_into_fx_graph_cache": False,
    "use_static_cuda_launcher": False,
    "use_static_triton_launcher": False,
    "shape_padding": False,  # which is decided by timing
}
# Dynamo copies these from `torch.cuda` as it is imported, which may have been before the recording.
_COPIED = (
    *("current_device", "set_device", "device_count", "stream", "current_stream", "set_stream", "synchronize"),
    *("get_device_properties", "memory_allocated", "is_bf16_supported"),
)


def _empty_strided_cuda(shape: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty_strided(shape, strides, dtype=dtype, device="cuda")


def _make_subclass(*args: Any, **kwargs: Any) -> Any:
    """The tracer's fake `cuda` tensors must be `meta` ones to C++, whose autograd would ask the driver for a stream."""
    if getattr(kwargs.get("device_for_backend_keys"), "type", None) == "cuda":
        del kwargs["device_for_backend_keys"], kwargs["dispatch_device"]
    return torch._C.TensorBase._make_subclass(*args, **kwargs)


def _keep_device(patches: Patches, device: StandInDevice) -> None:
    """The compiler sets dispatch modes aside, but it needs this one as it would need a GPU."""
    disable_modes = torch.utils._python_dispatch._disable_current_modes

    @contextlib.contextmanager
    def disable_other_modes() -> Iterator[Any]:
        with disable_modes() as modes, device:
            yield modes

    for module in ("torch.utils._python_dispatch", "torch._dynamo.convert_frame"):
        patches.replace(importlib.import_module(module), "_disable_current_modes", disable_other_modes)


def _adapt(patches: Patches, launcher: Launcher, device: StandInDevice) -> None:
    _keep_device(patches, device)
    heuristics = importlib.import_module("torch._inductor.runtime.triton_heuristics")
    interfaces = importlib.import_module("torch._dynamo.device_interface")
    config = importlib.import_module("torch._inductor.config")
    patches.enter_context(config.patch({name: value for name, value in _SETTINGS.items() if hasattr(config, name)}))
    patches.enter_context(importlib.import_module("torch._functorch.config").patch(enable_autograd_cache=False))
    for name in _COPIED:
        patches.set(interfaces.CudaInterface, name, staticmethod(getattr(torch.cuda, name)))
    patches.set(interfaces.CudaInterface, "get_raw_stream", staticmethod(returning(0)))
    patches.set(
        interfaces.CudaInterface.Worker, "get_device_properties", staticmethod(torch.cuda.get_device_properties)
    )
    patches.set(torch.Tensor, "_make_subclass", staticmethod(_make_subclass))
    patches.set(torch._C, "_cuda_getCurrentRawStream", returning(0))
    patches.set(torch._C._dynamo.guards, "_empty_strided_cuda", _empty_strided_cuda)
    fakes = importlib.import_module("torch._subclasses.fake_tensor")
    patches.replace(fakes, "init_gpu_context", returning(None))
    patches.set(fakes.FakeTensorMode, "avoid_device_init", True)
    # `flex_attention` makes fake tensors outside any compile, and what they wrap must show as `meta`.
    patches.set(fakes.FakeTensor, "__new__", staticmethod(values.unmasked()(fakes.FakeTensor.__new__)))
    # The tracers would compute with scalar constants on the real device.
    patches.set(fakes.FakeTensorMode, "may_turn_const", returning(False))
    patches.set(importlib.import_module("torch.fx.experimental.proxy_tensor"), "CONSTANT_NUMEL_LIMIT", -1)
    patches.set(fakes.FakeTensor, "is_meta", property(lambda tensor: tensor.device.type == "meta"))
    # What runs between and within compiled graphs must not itself be traced.
    importlib.import_module("torch._dynamo.trace_rules").add(__package__)
    patches.set(StandInDevice, "__torch_dispatch__", torch._dynamo.disable(StandInDevice.__torch_dispatch__))
    # A CUDA graph would only replay the same launches.
    patches.replace(
        importlib.import_module("torch._inductor.compile_fx"), "cudagraphify", lambda model, *_, **__: model
    )

    def run(tuner: Any, *args: Any, stream: Any, benchmark_run: bool = False, **kwargs: Any) -> None:
        if not tuner.launchers:
            tuner.precompile()
        complete = getattr(tuner, "_get_args_with_constexprs", lambda args, _: args)  # which only torch 2.8 needs
        with launcher.alternatives():
            for launch in tuner.launchers:
                launch(*complete(args, launch), **kwargs, stream=stream)

    patches.set(heuristics.CachingAutotuner, "run", run)
    # Code that was compiled for a real GPU must not run now, nor this recording's later.
    _forget_compiled_code()
    patches.callback(_forget_compiled_code)


def _forget_compiled_code() -> None:
    torch._dynamo.reset()
    torch._dynamo.trace_rules.clear_lru_cache()
    utilities = importlib.import_module("torch._inductor.utils")
    utilities.clear_caches()
    for function in vars(importlib.import_module("torch.utils._triton")).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def install(patches: Patches, launcher: Launcher, device: StandInDevice, folder: Path) -> None:
    """The generated sources go into the folder, where the report later reads their lines."""
    patches.set_variable("TORCHINDUCTOR_CACHE_DIR", str(folder))
    adapt = functools.cache(lambda: _adapt(patches, launcher, device))
    compile_function = torch.compile

    def adapt_and_compile(*args: Any, **kwargs: Any) -> Any:
        adapt()
        return compile_function(*args, **kwargs)

    patches.replace(torch, "compile", adapt_and_compile)
    if "torch._dynamo" in sys.modules:
        adapt()
