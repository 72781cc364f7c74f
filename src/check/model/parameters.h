// The `parameters` pass. It gives the model its first regions and inputs, and replaces each load from a parameter by
// the input for that scalar, so that a struct's members are separate inputs.
#ifndef CUWIDTH_CHECK_MODEL_PARAMETERS_H
#define CUWIDTH_CHECK_MODEL_PARAMETERS_H

#include "check/model/model.h"

void model_bind_parameters(Model *model);
// Finds or adds the input for the scalar that covers these bytes of a parameter.
uint32_t model_parameter_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes);

#endif
