// Finds the inputs that a name such as `row[]`, `items[].count` or `view.index[]` stands for. A buffer may have
// several, one for each field of its records that the kernel reads.
#ifndef CUWIDTH_CHECK_ASSUME_ENTRIES_H
#define CUWIDTH_CHECK_ASSUME_ENTRIES_H

#include "base/error.h"
#include "check/model/model.h"

// `path` follows the name of the parameter that `region` is. Needs the loads bound. Fails if the kernel loads those
// entries in other pieces, or by loads that also read other things, since a witness could then break the assumption.
bool entries_find(Model *model, uint32_t region, const char *path, IndexList *inputs, Error *error);

#endif
