"""Answers `torch.cuda`'s and `torch.accelerator`'s functions as a machine with one idle GPU would."""

from __future__ import annotations

import collections
import contextlib
import sys
from types import SimpleNamespace
from typing import Any

import torch

from .gpus import KIB, Gpu
from .patches import Patches, returning

_IGNORED = (
    *("_lazy_init", "init", "set_device", "set_stream", "synchronize", "empty_cache", "ipc_collect"),
    *("manual_seed", "manual_seed_all", "seed", "seed_all", "set_rng_state", "set_rng_state_all"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_accumulated_memory_stats"),
    *("set_per_process_memory_fraction", "set_sync_debug_mode", "set_device_index"),
)
_ZERO = (
    *("current_device", "current_device_index", "_exchange_device", "_maybe_exchange_device"),
    *("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"),
)
# Benchmarks repeat a call until some tens of milliseconds have passed, so this ends them after one.
_ELAPSED_MILLISECONDS = 1000.0


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, "cpu")

    __init__ = record = wait = synchronize = returning(None)
    query = returning(True)
    elapsed_time = returning(_ELAPSED_MILLISECONDS)


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, "cpu")

    cuda_stream = 0
    device = torch.device("cuda", 0)
    __init__ = wait_stream = wait_event = synchronize = __enter__ = __exit__ = returning(None)
    query = returning(True)
    record_event = returning(Event())


class Graph:
    """Launches are recorded as they are captured, so a replay adds nothing."""

    __init__ = capture_begin = capture_end = replay = reset = pool = register_generator_state = returning(None)


_TorchGenerator = torch.Generator


class _AnyGenerator(type(_TorchGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _TorchGenerator)


class Generator(_TorchGenerator, metaclass=_AnyGenerator):  # type: ignore[misc,valid-type]
    """The random numbers that are drawn at all are drawn on the CPU."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return _TorchGenerator()


def _properties(gpu: Gpu) -> SimpleNamespace:
    return SimpleNamespace(
        name=gpu.name,
        gcnArchName=gpu.name,
        major=gpu.capability // 10,
        minor=gpu.capability % 10,
        total_memory=gpu.memory_bytes,
        multi_processor_count=gpu.multiprocessors,
        max_threads_per_multi_processor=gpu.threads_per_multiprocessor,
        max_threads_per_block=1024,
        regs_per_multiprocessor=64 * KIB,
        warp_size=32,
        shared_memory_per_block=48 * KIB,
        shared_memory_per_block_optin=gpu.shared_bytes,
        shared_memory_per_multiprocessor=gpu.shared_bytes + KIB,
        L2_cache_size=50 * KIB * KIB,
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def _restore_dynamos_classes() -> None:
    """It has copied the stand-ins, if it was imported during the recording."""
    if module := sys.modules.get("torch._dynamo.device_interface"):
        module.CudaInterface.Stream, module.CudaInterface.Event = torch.cuda.Stream, torch.cuda.Event


def install(patches: Patches, gpu: Gpu) -> None:
    patches.callback(_restore_dynamos_classes)
    answers = {
        **dict.fromkeys(_IGNORED),
        **dict.fromkeys(_ZERO, 0),
        **dict.fromkeys(("current_stream", "default_stream"), Stream()),
        **dict.fromkeys(("stream", "graph", "device_index"), contextlib.nullcontext()),
        "is_available": True,
        "device_count": 1,
        "current_accelerator": torch.device("cuda"),
        "get_device_name": gpu.name,
        "get_device_capability": divmod(gpu.capability, 10),
        "get_device_properties": _properties(gpu),
        "get_arch_list": [f"sm_{gpu.capability}"],
        "is_bf16_supported": gpu.capability >= 80,
        "is_current_stream_capturing": False,
        "graph_pool_handle": (0, 0),
        "mem_get_info": (gpu.memory_bytes, gpu.memory_bytes),
        "memory_stats": collections.defaultdict(int),
        "get_rng_state": torch.zeros(16, dtype=torch.uint8),
    }
    for module in (torch.cuda, torch.cuda.random, torch.cuda.memory, torch.accelerator):
        for name, answer in answers.items():
            if hasattr(module, name):
                patches.replace(module, name, returning(answer))
    for name in ("range_push", "range_pop", "mark"):
        patches.replace(torch.cuda.nvtx, name, returning(0))
    for name, stand_in in (("Stream", Stream), ("ExternalStream", Stream), ("Event", Event), ("CUDAGraph", Graph)):
        patches.set(torch.cuda, name, stand_in)
    patches.set(torch, "Generator", Generator)
    # torch calls `_lazy_init` from C++ only once. A real GPU needs the real one later.
    patches.callback(getattr(torch._C, "_cuda_set_run_yet_variable_to_false", returning(None)))
