"""Records twice through the package, saves the second recording, and prints its findings."""

import inspect
import os
import sys

import cuwidth
import torch
import triton
from kernels import fill


def state():
    owners = (torch, torch.Tensor, torch.cuda, triton, triton.JITFunction, triton.runtime.driver)
    members = ((name, value) for owner in owners for name, value in vars(owner).items())
    return {(name, id(value)) for name, value in members if not inspect.ismodule(value)} | os.environ.items()


for arch in ("sm_90", "sm_80"):
    before = state()
    with cuwidth.record(arch=arch) as recording:
        fill[(1 << 20,)](torch.empty(1 << 20, 1 << 13, device="cuda"), 1 << 13)
        try:
            cuwidth.record().__enter__()
        except RuntimeError as error:
            print(error)
    assert not torch.empty(1, device="meta").is_cuda and not fill.device_caches
    assert state() == before, state() ^ before
recording.save(sys.argv[1])
print({(finding.rule, finding.level) for finding in recording.check().findings})
