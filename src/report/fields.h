// Short forms for building and reading the JSON objects that reports are made of.
// A missing field reads as "", 0 or false, so that a report from a file cannot crash its reader.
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
// As a string, since JSON's numbers are exact only up to 2^53.
void put_wide(json_t *object, const char *key, Wide number);
// Shares the field of another object, if that has it.
void put_shared(json_t *object, const char *key, const json_t *from, const char *from_key);
// Appends to an array, which is made on first use, and takes the reference.
void put_item(json_t *object, const char *key, json_t *item);
// The object in that field, which is made on first use.
json_t *inner_object(json_t *object, const char *key);
// Adds to a number, and returns its new value.
json_int_t add_number(json_t *object, const char *key, json_int_t more);
// Treats the object as a set, and returns whether the key is new.
bool add_key(json_t *set, const char *key);

const char *get_text(const json_t *object, const char *key);
json_int_t get_number(const json_t *object, const char *key);
Wide get_wide(const json_t *object, const char *key);

static inline bool has_text(const json_t *object, const char *key)
{
    return *get_text(object, key);
}

static inline bool text_is(const json_t *object, const char *key, const char *text)
{
    return string_equals(get_text(object, key), text);
}

#define FOR_EACH_ITEM(item, array)                                                                                     \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)                               \
        for (json_t * (item) = json_array_get(array, item##_index); item; (item) = NULL)

// In the layout of schema_print.
void report_write_json(FILE *stream, json_t *report);

// Reads a file that holds an object whose `version_key` is 1 to `version`. `what` names its kind in messages.
json_t *versioned_file_read(const char *path, const char *what, const char *version_key, int version, Error *error);

#endif
