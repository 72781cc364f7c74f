// The `assume` and `entries` passes. They add each condition of a request's assumptions to the kernel as a
// VALUE_ASSUME, in 64-bit arithmetic. Both fail on an assumption that is malformed or names what the kernel lacks.
#ifndef CUWIDTH_CHECK_ASSUME_ASSUME_H
#define CUWIDTH_CHECK_ASSUME_ASSUME_H

#include "check/model/model.h"
#include "check/result/request.h"

bool assume_of_arguments(Model *model, const CheckRequest *request, Error *error);
// For the conditions that speak of entries, such as `row[] < n`, which must wait until the loads have their inputs.
bool assume_of_entries(Model *model, const CheckRequest *request, Error *error);

// Finds the inputs that a name of entries stands for. `path` follows the name of the parameter that `region` is. Needs
// the loads bound. Fails if the kernel loads those entries in other pieces, or by loads that also read other things,
// since a witness could then break the assumption.
bool entries_find(Model *model, uint32_t region, const char *path, IndexList *inputs, Error *error);

#endif
