// What gcc is given, after a build's own flags, to make the dump and the object that gimple_open reads.
#ifndef CUWIDTH_FRONT_HOST_DUMP_FLAGS_H
#define CUWIDTH_FRONT_HOST_DUMP_FLAGS_H

// Optimisation erases narrowings, and sanitizers rewrite arithmetic. The rest keep all of DWARF in the object.
#define GIMPLE_FLAGS "-O0", "-fno-lto", "-fno-sanitize=all", "-g2", "-gno-split-dwarf", "-fno-debug-types-section"

// The dump's path follows. `-uid` numbers each declaration, which tells apart locals and typedefs of one name.
#define GIMPLE_DUMP_OPTION "-fdump-tree-ssa-lineno-asmname-blocks-eh-uid="

#endif
