# No load or store has the wrapped address: it goes into a tensor descriptor, and the GPU's copy engine uses that.
import torch
import triton
import triton.language as tl


@triton.jit
def double_tiles(x, rows):
    tiles = tl.make_tensor_descriptor(x, [rows, 64], [64, 1], [16, 64])
    for row in range(0, rows, 16):
        tiles.store([row, 0], tiles.load([row, 0]) * 2)


# kernel: faulty expect: index-overflow level: error
@triton.jit
def faulty(x, batch_stride, rows):
    double_tiles(x + tl.program_id(0) * batch_stride, rows)  # here


# kernel: repaired expect: clean
@triton.jit
def repaired(x, batch_stride, rows):
    double_tiles(x + tl.program_id(0).to(tl.int64) * batch_stride, rows)


if __name__ == "__main__":
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    x = torch.zeros(64, 4096, 64, dtype=torch.bfloat16, device="cuda")
    for kernel in (repaired, faulty):
        kernel[(x.shape[0],)](x, x.stride(0), x.shape[1])
