"""A PyTorch model with a CUDA extension and a Triton kernel, for `cuwidth watch` to record: model.py BUILD_FOLDER

It trains, replays a graph and starts a child process, and prints a hash of each result.
"""

import hashlib
import sys
from pathlib import Path

import torch
import triton
import triton.language as tl
from torch.utils import cpp_extension

WIDTH = 1024


@triton.jit
def shift_rows(x, stride, BLOCK: tl.constexpr):
    at = x + tl.program_id(0) * stride + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) + 1)


def prepared(x):
    x = torch.ops.watched.scale(x, 0.5)
    shift_rows[(x.shape[0],)](x, x.stride(0), BLOCK=WIDTH)  # site: shift
    return x


def show(tensor):
    print(hashlib.sha256(tensor.detach().cpu().numpy().tobytes()).hexdigest(), flush=True)


def start():
    source = str(Path(__file__).with_name("extension.cu"))
    flags = ["-g", "-lineinfo"]
    cpp_extension.load(
        "watched", [source], extra_cuda_cflags=flags, build_directory=sys.argv[1], is_python_module=False
    )
    torch.manual_seed(0)


def child():
    start()
    show(prepared(torch.randn(8192, WIDTH, device="cuda")))


def main():
    start()
    layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU(), torch.nn.Dropout(), torch.nn.LayerNorm(WIDTH)]
    model = torch.nn.Sequential(*layers).cuda()
    optimiser = torch.optim.Adam(model.parameters())
    for rows in (64, 128, 256):
        model(prepared(torch.randn(rows, WIDTH, device="cuda"))).square().mean().backward()
        optimiser.step()
    show(model[0].weight)

    x, graph = torch.randn(4096, WIDTH, device="cuda"), torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        y = model(prepared(x))
    for _ in range(5):
        graph.replay()  # site: replay
    show(y)

    process = torch.multiprocessing.get_context("spawn").Process(target=child)
    process.start()
    process.join()
    sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
