#include "emu/warp/vector_steps.h"

GangFunction *vector_step_portable(const Step *step)
{
    return find_vector_step(step);
}
