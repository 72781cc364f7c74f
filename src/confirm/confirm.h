// Launches a witness on the GPU, at its true size, and compares what its thread does with what replay predicts.
// Whatever touches the driver happens in a forked child, so the caller must not have started the driver itself.
#ifndef CUWIDTH_CONFIRM_CONFIRM_H
#define CUWIDTH_CONFIRM_CONFIRM_H

#include "check/result/result.h"

typedef struct {
    const struct PtxModule *module;
    uint32_t kernel; // among its functions
    Launch launch;
    Effect effect;
    const char *exact_place, *actual_place;                                    // in words, such as "data[0]"
    const char *(*value_text)(Arena *arena, const Effect *effect, Wide value); // needed for a wrong value
} Witness;

typedef enum { CONFIRM_NOT_TRIED, CONFIRM_NOT_CONFIRMED, CONFIRM_CONFIRMED } ConfirmStatus;

typedef struct {
    ConfirmStatus status;
    Error reason;     // what the GPU showed, or why it was not tried
    char device[256]; // its name, or ""
    bool ran_alone;   // the other blocks kept the witness's from running, and so were made to return at once
} Confirmation;

// Whether a GPU can be opened. If not, the confirmation says why.
bool confirm_is_possible(Confirmation *confirmation);
// `seconds` limits each launch.
void confirm_witness(const Witness *witness, uint32_t seconds, Confirmation *confirmation);

#endif
