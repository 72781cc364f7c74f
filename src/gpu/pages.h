// The GPU's virtual memory, which gpu/gpu.h declares.
#include "gpu/gpu.h"
