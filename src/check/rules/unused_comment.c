// unused-comment: a `cuwidth:` comment does nothing. The report finds these, once it has all the other findings.
#include "check/rules/definition.h"

const RuleDefinition UNUSED_COMMENT = {
    .name = "unused-comment",
    .summary = "A cuwidth comment has no effect",
    .cause = "An `ignore` comment covers no finding, or an `assume` comment belongs to no\n"
             "kernel. Left in place, it misleads readers and may hide a later fault.\n",
    .example = "    // cuwidth: ignore[index-overflow] rows are short\n"
               "    size_t at = (size_t)row * cols;\n",
    .repair = "    size_t at = (size_t)row * cols;\n",
};
