// Short forms for JSON that has no table in the manner of schema.h, such as SARIF, and the opening of a versioned file.
// A missing field reads as "" or 0.
#ifndef CUWIDTH_REPORT_FIELDS_H
#define CUWIDTH_REPORT_FIELDS_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/wide.h"

// Bytes that are not UTF-8, which JSON cannot hold, become '?'. NULL becomes null.
json_t *text_value(const char *text);

// Leaves the field out if the text is NULL.
void put_text(json_t *object, const char *key, const char *text);
void put_number(json_t *object, const char *key, json_int_t number);
// Appends to an array, which is made on first use, and takes the reference.
void put_item(json_t *object, const char *key, json_t *item);
// Treats the object as a set, and returns whether the key is new.
bool add_key(json_t *set, const char *key);

const char *get_text(const json_t *object, const char *key);
json_int_t get_number(const json_t *object, const char *key);

static inline bool has_text(const json_t *object, const char *key)
{
    return *get_text(object, key);
}

#define FOR_EACH_ITEM(item, array)                                                                                     \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)                               \
        for (json_t * (item) = json_array_get(array, item##_index); item; (item) = NULL)

// In the layout of schema_print.
void report_write_json(FILE *stream, json_t *report);

// Reads a file that holds an object whose `version_key` is 1 to `version`. `what` names its kind in messages.
json_t *versioned_file_read(const char *path, const char *what, const char *version_key, int version, Error *error);

#endif
