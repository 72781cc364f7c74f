// Finds CUPTI, NVIDIA's library for tools, and has it report the driver's calls. Like the driver, it is declared here.
#ifndef CUWIDTH_WATCH_CUPTI_H
#define CUWIDTH_WATCH_CUPTI_H

#include "base/arena.h"
#include "base/error.h"

// These are called on the program's own threads.
typedef struct {
    // Numbers a function of the driver's from 0 to 254, or returns NO_INDEX if its calls are of no interest.
    uint32_t (*choose)(const char *function);
    // After a call has succeeded. The parameters are a struct of the function's own.
    void (*on_call)(uint32_t chosen, const void *parameters);
    // Before code is unloaded. The driver holds its locks, so this must wait for none.
    void (*on_unload)(void);
} CuptiClient;

// The client must last. The error says how to get CUPTI, or that another tool has it.
bool cupti_subscribe(Arena *arena, const CuptiClient *client, Error *error);
// Whether calls are still reported. Any of CUPTI's users can shut it down for all.
bool cupti_is_subscribed(void);

#endif
