// Follows what each executable graph would launch. The driver cannot be asked, and the graph that it was made from may
// be gone, so its kernel nodes are copied when it is made and whenever it changes.
#ifndef CUWIDTH_WATCH_GRAPHS_H
#define CUWIDTH_WATCH_GRAPHS_H

#include "record/journal.h"
#include "watch/driver.h"

void graphs_instantiate(Journal *journal, void *executable, void *graph);
void graphs_destroy(void *executable);
void graphs_launch(Journal *journal, void *executable);

// The new graph has the shape of the old one. `node` is the child graph that it replaces, or NULL for the whole.
void graphs_update(Journal *journal, void *executable, void *node, void *graph);
void graphs_set_launch(Journal *journal, void *executable, void *node, const DriverLaunch *launch);
void graphs_set_enabled(void *executable, void *node, bool is_enabled);

#endif
