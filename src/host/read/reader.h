// The state of a run over host code, and what the files of this folder ask of each other.
//
// Both arms of a branch are run in turn on one memory. Each write keeps the path that it was made on, and a load
// chooses among the writes by their paths, so nothing is copied at a branch or merged at a join.
#ifndef CUWIDTH_HOST_READ_READER_H
#define CUWIDTH_HOST_READ_READER_H

#include "host/read/callees.h"
#include "host/read/paths.h"

// A number for an object in memory, or for a field or an element of one.
typedef uint32_t Cell;

#define NO_CELL NO_INDEX

// What a cell holds before anything is written to it.
typedef enum {
    ORIGIN_LOCAL,   // nothing
    ORIGIN_ZEROS,   // zeros
    ORIGIN_CALLER,  // inputs
    ORIGIN_RESULT,  // what a function that was not read left there
    ORIGIN_UNKNOWN, // what could not be followed
} Origin;

typedef struct {
    Cell parent, root, first_child, next_sibling;
    const char *field; // or NULL
    Term index;        // of an element, else NO_TERM
    bool is_array;
    uint8_t bytes;                 // of a variable that is a number or a pointer, else 0
    const GimpleStep *declaration; // the first step that named this field, or NULL
    const GimpleUnit *unit;        // which has that step
    uint32_t last_write;           // or NO_INDEX
    Term initial;                  // or NO_TERM until it is first loaded
    Term address;                  // likewise
    // The other members are for a root.
    Origin origin;
    const char *name;
    uint32_t birth;         // the reader's `births` when it, or its frame, was made
    const GimpleType *type; // of the pointer that leads to it, or NULL
    Callee *function;       // that it is, or NULL
    Term is_null;           // or NO_TERM until it is asked for
    Path used_on;           // where it was read or written through a pointer, which is then not null; or NO_PATH
    Term allocated_bytes;   // or NO_TERM
    uint32_t tensor;        // that it describes or holds the elements of, or NO_INDEX
    enum { HOLDS_DATA, HOLDS_SIDES, HOLDS_STRIDES } holds;
    Cell overlaps; // the object that it is some unknown part of, or NO_CELL
    bool is_global;
} CellNode;

typedef struct {
    Cell cell;
    Path path;
    Term value;
    uint32_t previous; // to the same cell, or NO_INDEX
} Write;

// A pointer or a subscript that depends on a test names several cells.
typedef struct {
    Term condition;
    Cell cell;
} Target;

typedef LIST(Target) Targets;

typedef struct Frame {
    struct Frame *caller;
    Callee *callee;
    const GimpleBody *body;
    Term *values;                 // of registers
    Cell *cells;                  // of the other variables, or NO_CELL until first use
    IndexList *arrivals, returns; // the paths that wait at each block, and those that have returned
    const GimpleStatement *push;  // of the configuration that a `<<<>>>` is waiting with, or NULL
    Term grid, block, shared_bytes;
    Cell result;
    bool builds_result; // through a pointer to that cell
    uint32_t birth, depth;
} Frame;

// A call as its model sees it.
typedef struct Call {
    Callee *callee;                   // NULL if it is not known
    const GimpleStatement *statement; // NULL for a call that a model makes
    Term *arguments;
    uint32_t argument_count;
    const GimpleType *result_type; // NULL if the result is unused
} Call;

typedef struct HostReader {
    Arena *arena; // for the result
    Arena run;    // emptied after each entry
    Callees callees;
    HostCode *code;
    Terms *terms;
    CalleeList entries; // those of the code, and then those still to run
    NameTable *gaps;
    bool has_unknown_launch;
    uint64_t total_steps;
    // In a replay, the inputs that have numbers.
    NameTable *bound_names;
    const Wide *bound_values;

    // The rest is about the entry that is being run.
    uint32_t entry;
    Paths paths;
    LIST(CellNode) cells;
    LIST(Write) writes; // a write's time is its place here
    NameTable *cell_keys, *term_keys, *tensor_names;
    LIST(struct TensorModel) tensors; // those of the code from `first_tensor` on
    uint32_t first_tensor;
    Frame *frame;
    Path path;
    SourcePlace place; // of the user's latest statement
    uint32_t births;
    uint64_t steps, step_limit;
    uint64_t loop_limit;        // the step at which the outermost loop stops being unrolled, or 0
    uint32_t muted;             // calls are not kept while this is above 0
    uint32_t calls_made;        // kept or not
    bool is_in_helper;          // which has a step limit of its own
    bool has_launcher_pointers; // the address of a kernel, or of a function that launches one, has been taken
    bool has_lost_handler;      // a `catch` may have led here
} Reader;

// How the name of an input starts that is only the status of a call.
#define STATUS_NAME "status of "

extern const GimpleType BOOL_GIMPLE_TYPE, INT64_GIMPLE_TYPE, UINT32_GIMPLE_TYPE, UINT64_GIMPLE_TYPE,
    POINTER_GIMPLE_TYPE;

// cells.c
Cell cell_new(Reader *reader, Origin origin, const char *name);
// The root with this key, which `is_new` says was just made.
Cell cell_keyed(Reader *reader, const void *key, size_t bytes, Origin origin, const char *name, bool *is_new);
Cell cell_field(Reader *reader, Cell cell, const char *name);
Cell cell_element(Reader *reader, Cell cell, Term index);
// Some bytes of the cell, which only a layout could name.
Cell cell_part(Reader *reader, Cell cell);
// Follows a path such as ".stride[2]".
Cell cell_at_path(Reader *reader, Cell cell, const char *path);
// As the source would write it.
const char *cell_name(Reader *reader, Cell cell);
Cell cell_of_symbol(Reader *reader, const char *symbol);

// memory.c
void cell_write(Reader *reader, Cell cell, Term value, Term condition);
// A scalar, or else a snapshot.
Term cell_read(Reader *reader, Cell cell, const GimpleType *type);
Term cell_snapshot(Reader *reader, Cell cell);
// Reads a snapshot as a scalar of that type, and leaves other values as they are.
Term value_resolve(Reader *reader, Term value, const GimpleType *type);
// A new object that holds a value, so that its fields can be read.
Cell cell_holding(Reader *reader, Term value);
void cell_forget(Reader *reader, Cell cell, Origin origin, const char *name, Term condition);
void memory_roll_back(Reader *reader, uint32_t time);

// pointers.c
Term pointer_to(Reader *reader, Cell cell);
// To the first element of a root.
Term pointer_into(Reader *reader, Cell root);
Term pointer_add(Reader *reader, Term pointer, Term bytes);
// The pointers that a select chooses among, each with its condition. Null is left out.
typedef struct {
    Term condition, offset;
    Cell cell;
} Pointee;
typedef LIST(Pointee) Pointees;
Pointees pointer_choices(Reader *reader, Term pointer);
// `bytes` is the size of what is accessed, or 0 if that is not known.
Targets pointer_targets(Reader *reader, Term pointer, uint64_t bytes);
void targets_add_element(Reader *reader, Targets *targets, Target array, Term index);
Term targets_read(Reader *reader, Targets targets, const GimpleType *type);
void targets_write(Reader *reader, Targets targets, Term value);
// Reads or writes through a pointer, at a path from what it points to.
Term pointer_read(Reader *reader, Term pointer, const char *path, const GimpleType *type);
void pointer_write(Reader *reader, Term pointer, const char *path, Term value);

// addresses.c
Term pointer_is_null(Reader *reader, Term pointer);
Term pointer_as_integer(Reader *reader, Term pointer);
// `op` is TERM_SUBTRACT, TERM_EQUAL or TERM_LESS, and `bytes` the size of an element.
Term pointer_relate(Reader *reader, TermOp op, Term a, Term b, uint64_t bytes);

// inputs.c. An input's range is its type's unless it is given.
Term input_add(Reader *reader, HostInput input, TermType type);
// The same input for each call with this name.
Term input_named(Reader *reader, HostInput input, TermType type);
Term input_unknown(Reader *reader, const GimpleType *type);
// What a cell that is not local holds at first.
Term input_of_cell(Reader *reader, Cell cell, const GimpleType *type);
// By a name such as "multiProcessorCount" or "maxGridSize[1]"; NO_TERM if it is no property of the device.
Term input_of_device(Reader *reader, const char *name, TermType type);

// statements.c
TermType term_type_of(const GimpleType *type);
bool type_is_scalar(const GimpleType *type);
// NULL if only memory knows it.
const GimpleType *operand_type(const Reader *reader, const GimpleOperand *operand);
Term operand_value(Reader *reader, const GimpleOperand *operand);
Cell variable_cell(Reader *reader, uint32_t variable);
void variable_assign(Reader *reader, uint32_t variable, Term value);
void statement_locate(Reader *reader, const GimpleStatement *statement);
void statement_run(Reader *reader, const GimpleStatement *statement);

// arithmetic.c
Term arithmetic_result(Reader *reader, const GimpleStatement *statement, const GimpleType *type);
Term arithmetic_test(Reader *reader, const GimpleStatement *statement);
// An operation of a model's own, on 64-bit integers, which cannot wrap.
Term compute(Reader *reader, TermOp op, Term a, Term b);

// control.c. The callee must have a shape. Returns NO_TERM if the result is unused.
Term function_run(Reader *reader, const Call *call);
// Runs a loop's blocks once, or those outside all loops for NO_INDEX.
void region_run(Reader *reader, uint32_t header);

// loops.c
void loop_run(Reader *reader, uint32_t header);

// call.c. These return NO_TERM if there is no result.
Term call_run(Reader *reader, const GimpleStatement *statement);
Term call_function(Reader *reader, const Call *call);
// Follows the body if there is one, whatever model there is.
Term call_body(Reader *reader, const Call *call);

// opaque.c
Term call_opaquely(Reader *reader, const Call *call);
// The same for a function that changes nothing which is followed.
Term call_purely(Reader *reader, const Call *call);
// Forgets what a call may write through its arguments.
void call_forget_outputs(Reader *reader, const Call *call);
const GimpleType *call_argument_type(const Reader *reader, const Call *call, uint32_t position);
// Code that is not read can get at the functions that a value leads to.
void value_escapes(Reader *reader, Term value);

// gaps.c
void gap_add(Reader *reader, const char *what, const char *reason);
// The function may be called in a way that was not followed.
void callee_escapes(Reader *reader, Callee *callee, const char *reason);
void entry_queue(Reader *reader, Callee *callee);

// run.c
Reader *reader_create(Arena *arena, const HostRequest *request);
void entry_run(Reader *reader, Callee *callee);

// record.c
// Returns the call to add values to, which lives until the next; or NULL if it is not kept.
HostCall *record_call(Reader *reader, HostCallKind kind, const char *callee);
void record_value(Reader *reader, HostCall *call, HostValue value);
void record_pointer(Reader *reader, HostCall *call, HostValue value, Term pointer);
// Adds the integers and pointers among a call's arguments.
void record_scalars(Reader *reader, HostCall *recorded, const Call *call, HostUse use);
// Keeps a new call with those.
void record_arguments(Reader *reader, HostCallKind kind, const Call *call, HostUse use);

// launch.c. A launch with `<<<>>>`.
void launch_configured(Reader *reader, const Call *call);
// Whether this is the call that a `<<<>>>` has pushed a configuration for.
bool launch_is_awaited(Reader *reader, const Call *call);

static inline CellNode *cell_node(const Reader *reader, Cell cell)
{
    return &reader->cells.items[cell];
}

static inline CellNode *cell_root(const Reader *reader, Cell cell)
{
    return cell_node(reader, cell_node(reader, cell)->root);
}

static inline const TermNode *reader_term(const Reader *reader, Term term)
{
    return term_node(reader->terms, term);
}

static inline Term number(Reader *reader, Wide value)
{
    return term_constant(reader->terms, value);
}

static inline void reader_assume(Reader *reader, Term truth)
{
    reader->path = path_assume(&reader->paths, reader->path, truth);
}

// A statement is one step, and takes about as long as a look at this many nodes of paths.
static inline uint64_t reader_steps(const Reader *reader)
{
    enum { NODES_IN_STEP = 100 };
    return reader->steps + reader->paths.work / NODES_IN_STEP;
}

static inline bool reader_is_exhausted(const Reader *reader)
{
    return reader_steps(reader) > reader->step_limit;
}

#endif
