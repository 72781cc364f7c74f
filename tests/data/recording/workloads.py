"""Each function is a case of recording_test.py, which finds its launches by its name."""

import contextlib
import copy as copying
import threading

import torch
import triton
import triton.language as tl
from kernels import copy, fill, safe_fill
from triton.tools.tensor_descriptor import TensorDescriptor


def beyond_memory():
    x = torch.randn(1 << 20, 1 << 18, device="cuda")
    assert x.is_cuda and x.device == torch.device("cuda:0") and x.cuda() is x
    fill[(len(x),)](x[:, 16:], x.stride(0))  # the site


class Fill(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.clone())

    @staticmethod
    def backward(context, gradient):
        safe_fill[(gradient.numel(),)](gradient)
        return gradient


def training():
    model = torch.nn.Sequential(torch.nn.Embedding(1 << 22, 1 << 14), torch.nn.Linear(1 << 14, 8))
    bias = model[1].bias
    assert model.cuda()[1].bias is bias and bias.is_cuda
    with torch.autocast("cuda", dtype=torch.bfloat16):
        y = copying.deepcopy(model)(torch.randint(1 << 22, (5,)).pin_memory().to("cuda", non_blocking=True))
    Fill.apply(y).sum().backward()


@triton.autotune(
    [
        triton.Config({"BLOCK": block}, num_warps=block // 32, num_stages=stages, maxnreg=64 * stages)
        for block in (32, 64, 128, 256)
        for stages in (1, 2)  # which share a build
    ],
    key=[],
    prune_configs_by={"early_config_prune": lambda configs, named, **_: configs[:6]},
)
@triton.heuristics({"HALF": lambda arguments: arguments["BLOCK"] // 2})
@triton.jit
def tuned(x, BLOCK: tl.constexpr, HALF: tl.constexpr):
    tl.static_assert(HALF > 16)
    tl.store(x + tl.program_id(0) * BLOCK + tl.arange(0, HALF), 1.0)


def autotuning():
    tuned[lambda meta: (1024 // meta["BLOCK"],)](torch.empty(1024, device="cuda"))
    assert tuned.best_config.kwargs == {"BLOCK": 64}


@triton.jit
def staged(x, n: tl.int32):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for i in range(n):
        a = tl.load(x + i * 1024 + tile)
        total = tl.dot(a, tl.load(x + i * 2048 + tile), total)
    tl.store(x + tile, total)


def shared_memory():
    x = torch.empty(1 << 20, device="cuda")
    too_deep, shallow = triton.Config({}, num_stages=32), triton.Config({}, num_stages=2)
    tuner = triton.autotune([too_deep, shallow], key=[])(staged)
    tuner[(1,)](x, 64)
    assert tuner.best_config is shallow
    triton.autotune([too_deep, triton.Config({}, num_stages=1, num_warps=64)], key=[])(staged)[(2,)](x, 64)
    staged[(3,)](x, 64, num_stages=32)


@triton.jit
def mixed(pair, scale, flag, fixed: tl.int32, one, nothing, tiles):
    tl.store(pair[0] + pair[1] + fixed + one, scale + tl.sum(tiles.load([0, 0])), mask=flag)


def kinds_of_argument():
    x = torch.empty(48, 32, device="cuda")
    mixed[(1,)]((x, -5), 1.5, True, 7, 1, None, TensorDescriptor.from_tensor(x, [16, 16]))


@triton.jit
def narrow_only(x, n):
    i = 0
    for _ in range(n):
        i += n
    tl.store(x, i)


def no_wide_build():
    narrow_only[(1,)](torch.empty(1, device="cuda"), 5)


@triton.jit
def partly_narrow(x, n, stride):
    narrow_only(x + tl.program_id(0) * stride, n)


def partly_wide_build():
    partly_narrow[(1,)](torch.empty(1, device="cuda"), 5, 7)


def decorator(function):
    def wrapper(*args):
        return function(*args)

    return wrapper


@decorator
@torch.no_grad()
@decorator
def decorated():
    with contextlib.ExitStack() as stack:
        stack.callback(safe_fill[(9,)], torch.empty(9, device="cuda"))


def contents():
    starts = torch.empty(4, dtype=torch.int64, device="cuda")
    starts[0] = -3
    torch.save(torch.tensor([5, 0, 6, 9]), "lengths.pt")
    starts[1:] = torch.load("lengths.pt", map_location="cuda")[torch.arange(4).cuda() != 1].cumsum(0)
    output = torch.zeros_like(starts)
    copy[(1,)](starts, output)
    copy[(2,)](output[1:], torch.empty_like(starts))
    assert starts.tolist() == [-3, 5, 11, 20]
    copy[(3,)](starts, torch.empty(int(output[-1]), dtype=torch.int64, device="cuda"))  # an invention


def repeats():
    x = torch.empty(1 << 20, device="cuda")
    for _ in range(50):
        safe_fill[(7,)](x)
    for size in (*range(100, 400), 5, 200):
        safe_fill[(size,)](x)
    safe_fill[(0,)](x)


library = torch.library.Library("workloads", "DEF")
library.define("fill(Tensor(a!) x) -> ()")
library.impl("fill", lambda x: safe_fill[(11,)](x) and None, "CUDA")


def custom_operator():
    torch.ops.workloads.fill(torch.empty(11, device="cuda"))


def in_a_thread():
    with torch.device("cuda"), torch.cuda.stream(torch.cuda.Stream()):
        noise = torch.rand(13, generator=torch.Generator("cuda").manual_seed(1))
        safe_fill[(torch.cuda.get_device_properties(0).multi_processor_count,)](noise * torch.tensor(2.0))
    torch.cuda.synchronize()


print("the script's own output")
for case in (beyond_memory, training, autotuning, kinds_of_argument, no_wide_build, contents, repeats, custom_operator):
    case()
shared_memory()
partly_wide_build()
decorated()
thread = threading.Thread(target=in_a_thread)
thread.start()
thread.join()
