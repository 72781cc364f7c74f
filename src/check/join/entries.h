// The host knows nothing of what a kernel loads, so buffers hold what they do in the kernel's own witness. A large
// entry is scaled to suit the host's widths: with rows twice as long, half the index wraps.
#ifndef CUWIDTH_CHECK_JOIN_ENTRIES_H
#define CUWIDTH_CHECK_JOIN_ENTRIES_H

#include "check/witness/falsify.h"

// Whether the value that does not fit is made of an entry that is large in the finding's witness.
bool entries_are_large(const Falsifier *falsifier, uint32_t finding);
// Fills the buffers of the search's launch. The search must watch the finding's value.
void entries_take(Falsifier *falsifier, uint32_t finding);

#endif
