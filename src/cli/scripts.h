// The scripts among the inputs of `check`. Each is run, and its launches join those that --launches names.
// Its builds and its file of launches lie in the cache or a temporary folder, so the report names them after it.
#ifndef CUWIDTH_CLI_SCRIPTS_H
#define CUWIDTH_CLI_SCRIPTS_H

#include "cli/settings.h"
#include "front/load/script.h"

typedef struct {
    LIST(ScriptRun) runs;
    StringList other_inputs;
    NameCounter builds;     // by their real paths
    StringList build_names; // one for each of those, such as "train.py(softmax)#2"
} Scripts;

bool scripts_are_among(StringList inputs);
// Runs each that is not excluded, with the words after `--` as its arguments.
Scripts scripts_record(Settings *settings, const CommandLine *line);
// Gives the entries the scripts' names, and adds the scripts' errors. The builds must still exist.
void scripts_describe(Arena *arena, const Scripts *scripts, UnitList units, EntryList *entries);

#endif
