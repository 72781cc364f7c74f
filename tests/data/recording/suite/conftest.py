import torch

assert torch.cuda.get_device_capability() == (9, 0)
