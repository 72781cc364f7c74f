import torch


@torch.compile
def scale(x, weight):
    return (x * weight).sin() + torch.tensor([1.0], device="cuda") if x.is_cuda else None


x = torch.empty(1 << 20, 1 << 13, device="cuda")
scale(x.requires_grad_(), 3.0).backward(x)
