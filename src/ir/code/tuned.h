// A tuned kernel tests its launch, and falls back on its original body, which means the same for every launch.
#ifndef CUWIDTH_IR_CODE_TUNED_H
#define CUWIDTH_IR_CODE_TUNED_H

#include "ir/code/code.h"

#define ORIGINAL_BODY_LABEL "$cuwidth_original"

// Makes a tuned kernel start at that body: the fast ones wrap on purpose, and the test would pass for taking fields.
void code_start_at_original(Program *program);

#endif
