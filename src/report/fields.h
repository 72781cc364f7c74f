// What the table-driven JSON of schema.h and the readers of users' files need from jansson: texts that it will take,
// and files that are opened with a clear error.
#ifndef CUWIDTH_REPORT_FIELDS_H
#define CUWIDTH_REPORT_FIELDS_H

#include <jansson.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/wide.h"

// Bytes that are not UTF-8, which JSON cannot hold, become '?'. NULL becomes null.
json_t *text_value(const char *text);

#define FOR_EACH_ITEM(item, array)                                                                                     \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)                               \
        for (json_t * (item) = json_array_get(array, item##_index); item; (item) = NULL)

// Reads a file that holds an object whose `version_key` is 1 to `version`. `what` names its kind in messages.
json_t *versioned_file_read(const char *path, const char *what, const char *version_key, int version, Error *error);

#endif
