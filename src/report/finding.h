// A finding as a JSON object that holds all that any format shows, so that no format needs the sources again.
// A report can hold a great many, so all but what identifies and ranks one stays packed as text until it is shown.
#ifndef CUWIDTH_REPORT_FINDING_H
#define CUWIDTH_REPORT_FINDING_H

#include <pthread.h>

#include "check/result/result.h"
#include "front/source/comments.h"
#include "report/fields.h"

// What has been read from a module's sources. A template's instances have their faults on the same lines, and parsing
// those anew for each would take as long as finding them. Threads may share it.
typedef struct {
    pthread_mutex_t lock;
    json_t *readings; // NULL until there is one
} SourceMemo;

// `file` is NULL without line information.
json_t *finding_json(Arena *arena, const Finding *finding, const json_t *kernel, const SourceFile *file,
                     SourceMemo *memo);
// The finding to report if the comment turns out to have no effect.
json_t *unused_comment_json(Arena *arena, const Comment *comment);
void put_location(json_t *object, const SourceFile *file, Location location);

// A new reference, with all of its fields.
json_t *finding_unpacked(json_t *finding);
bool finding_has_witness(const json_t *finding);
Level finding_level(const json_t *finding);
// Equal for the instances of one source expression.
const char *finding_group_key(Arena *arena, const json_t *finding);

#endif
