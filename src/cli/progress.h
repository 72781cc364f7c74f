// A progress bar on standard error, for a terminal. It shows only once a run has taken a moment.
// It is redrawn in place, at most ten times a second.
#ifndef CUWIDTH_CLI_PROGRESS_H
#define CUWIDTH_CLI_PROGRESS_H

#include "driver/driver.h"

// A zeroed one is ready for use.
typedef struct {
    double next_drawing; // in seconds
    bool is_drawn;
} ProgressBar;

// For Schedule.on_progress, with a ProgressBar as its context.
void progress_draw(void *context, const Progress *progress);
void progress_erase(const ProgressBar *bar);

#endif
