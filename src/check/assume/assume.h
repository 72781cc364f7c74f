// The `assume` and `entries` passes. They add each condition of a request's assumptions to the kernel as a
// VALUE_ASSUME, in 64-bit arithmetic. Both fail on an assumption that is malformed or names what the kernel lacks.
#ifndef CUWIDTH_CHECK_ASSUME_ASSUME_H
#define CUWIDTH_CHECK_ASSUME_ASSUME_H

#include "check/model/model.h"
#include "check/result/request.h"

bool assume_of_arguments(Model *model, const CheckRequest *request, Error *error);
// For the conditions that speak of entries, such as `row[] < n`, which must wait until the loads have their inputs.
bool assume_of_entries(Model *model, const CheckRequest *request, Error *error);

#endif
