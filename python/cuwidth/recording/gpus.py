"""The GPU that a recording stands in for. Kernels are often sized by these figures."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

KIB = 1 << 10
GIB = 1 << 30
_TENSOR_MEMORY_COLUMNS = 512
_MOST_WARPS = 32


class Gpu(NamedTuple):
    capability: int
    name: str
    multiprocessors: int
    threads_per_multiprocessor: int
    shared_bytes: int  # the most that a block can ask for
    memory_bytes: int

    def shortage(self, metadata: dict[str, Any]) -> str | None:
        """Why Triton would refuse to launch a build of this metadata, and its autotuner pass over it."""
        for resource, needed, limit in (
            ("bytes of shared memory", metadata["shared"], self.shared_bytes),
            ("columns of tensor memory", metadata.get("tmem_size") or 0, _TENSOR_MEMORY_COLUMNS),
            ("warps", metadata["num_warps"], _MOST_WARPS),
        ):
            if needed > limit:
                return f"needs {needed:,} {resource}, and sm_{self.capability} allows {limit:,}"
        return None


_GPUS = (
    Gpu(70, "Tesla V100-SXM2-32GB", 80, 2048, 96 * KIB, 32 * GIB),
    Gpu(75, "Tesla T4", 40, 1024, 64 * KIB, 16 * GIB),
    Gpu(80, "NVIDIA A100-SXM4-80GB", 108, 2048, 163 * KIB, 80 * GIB),
    Gpu(86, "NVIDIA A40", 84, 1536, 99 * KIB, 48 * GIB),
    Gpu(89, "NVIDIA L40S", 142, 1536, 99 * KIB, 48 * GIB),
    Gpu(90, "NVIDIA H100 80GB HBM3", 132, 2048, 227 * KIB, 80 * GIB),
    Gpu(100, "NVIDIA B200", 148, 2048, 227 * KIB, 180 * GIB),
    Gpu(120, "NVIDIA GeForce RTX 5090", 170, 1536, 99 * KIB, 32 * GIB),
)


def gpu_of(arch: str) -> Gpu:
    """A target that is not listed has the figures of the one before it."""
    match = re.fullmatch(r"(?:sm_|compute_)?([7-9]\d|1[0-2]\d)[af]?", arch)
    if not match:
        raise ValueError(f"cannot record for {arch!r}: name a target from sm_70 to sm_121, such as sm_90")
    capability = int(match[1])
    return next(gpu for gpu in reversed(_GPUS) if gpu.capability <= capability)._replace(capability=capability)
