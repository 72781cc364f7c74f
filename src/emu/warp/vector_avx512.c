#include "emu/warp/vector_steps.h"

GangFunction *vector_step_avx512(const Step *step)
{
    return find_vector_step(step);
}
