// Tells what kind of table a buffer is from how the kernel reads it. The row starts of a sparse matrix are sorted. A
// shape table, which holds sizes or strides, is one that every thread walks in a loop from the same start; it has an
// entry for each dimension or tensor, so no plausible launch makes it huge.
#ifndef CUWIDTH_CHECK_MODEL_TABLES_H
#define CUWIDTH_CHECK_MODEL_TABLES_H

#include "check/model/model.h"

// Sets the inputs' `is_offset_table`, `entries_may_differ` and `sought`, and the regions' `is_shape_table`.
void model_classify_tables(Model *model);

#endif
