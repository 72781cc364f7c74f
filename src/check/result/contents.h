// A launch's memory and arguments as bytes, for running it where its buffers lie at other addresses.
// `pointers` has those, by buffer. Only fields are written, so the bytes should start as zeros.
#ifndef CUWIDTH_CHECK_RESULT_CONTENTS_H
#define CUWIDTH_CHECK_RESULT_CONTENTS_H

#include "check/result/launch.h"

// The part of a buffer that starts `offset` bytes from its pointer.
void contents_of_buffer(const Launch *launch, const uint64_t *pointers, uint32_t buffer, int64_t offset, uint8_t *bytes,
                        uint64_t length);
void contents_of_parameter(const Launch *launch, const uint64_t *pointers, uint32_t parameter, uint8_t *bytes,
                           uint64_t length);

#endif
