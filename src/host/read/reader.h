// The state of a run over host code, and what the files of this folder ask of each other.
//
// Both arms of a branch are run in turn on one memory. Each write keeps the path that it was made on, and a load
// chooses among the writes by their paths, so nothing is copied at a branch or merged at a join.
#ifndef CUWIDTH_HOST_READ_READER_H
#define CUWIDTH_HOST_READ_READER_H

#include "host/read/callees.h"
#include "host/read/paths.h"

// A number for an object in memory, or for a field or an element of one.
typedef uint32_t HostCell;

#define NO_CELL NO_INDEX

// What a cell holds before anything is written to it.
typedef enum {
    ORIGIN_LOCAL,   // nothing
    ORIGIN_ZEROS,   // zeros
    ORIGIN_CALLER,  // inputs
    ORIGIN_RESULT,  // what a function that was not read left there
    ORIGIN_UNKNOWN, // what could not be followed
} CellOrigin;

typedef struct {
    HostCell parent, root, first_child, next_sibling;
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
    CellOrigin origin;
    const char *name;
    uint32_t birth;         // the reader's `births` when it, or its frame, was made
    const GimpleType *type; // of the pointer that leads to it, or NULL
    Callee *function;       // that it is, or NULL
    Term is_null;           // or NO_TERM until it is asked for
    HostPath used_on;       // where it was read or written through a pointer, which is then not null; or NO_PATH
    Term allocated_bytes;   // or NO_TERM
    uint32_t tensor;        // that it describes or holds the elements of, or NO_INDEX
    enum { HOLDS_DATA, HOLDS_SIDES, HOLDS_STRIDES } holds;
    HostCell overlaps; // the object that it is some unknown part of, or NO_CELL
    bool is_table;     // a constant, all of whose elements have cells
} CellNode;

typedef struct {
    HostCell cell;
    HostPath path;
    Term value;
    uint32_t previous; // to the same cell, or NO_INDEX
} Write;

// A pointer or a subscript that depends on a test names several cells.
typedef struct {
    Term condition;
    HostCell cell;
} CellTarget;

typedef LIST(CellTarget) CellTargets;

typedef struct Frame {
    struct Frame *caller;
    Callee *callee;
    const GimpleBody *body;
    Term *values;                 // of registers
    HostCell *cells;              // of the other variables, or NO_CELL until first use
    IndexList *arrivals, returns; // the paths that wait at each block, and those that have returned
    const GimpleStatement *push;  // of the configuration that a `<<<>>>` is waiting with, or NULL
    Term grid, block, shared_bytes;
    HostCell result;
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
    // A statement can call a function, and a model can load memory, so these two lead back up through the files.
    Term (*run_call)(struct HostReader *reader, const GimpleStatement *statement);
    Term (*model_of_cell)(struct HostReader *reader, HostCell cell, const GimpleType *type);
    HostCode *code;
    Terms *terms;
    CalleeList entries; // those of the code, and then those still to run
    NameTable *gaps;
    bool has_unknown_launch, has_unknown_call; // through a pointer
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
    NameTable *sides; // for each term that a dim3 was made of, an index into `side_places`
    LIST(SourcePlace) side_places;
    Frame *frame;
    HostPath path;
    SourcePlace place; // of the user's latest statement
    uint32_t births;
    uint64_t steps, step_limit;
    uint64_t loop_limit;        // the step at which the outermost loop stops being unrolled, or 0
    uint32_t muted;             // calls are not kept while this is above 0
    uint32_t calls_made;        // kept or not
    bool is_in_helper;          // which has a step limit of its own
    bool has_launcher_pointers; // the address of a kernel, or of a function that launches one, has been taken
    bool has_lost_handler;      // a `catch` may have led here
} HostReader;

// How the name of an input starts that is only the status of a call.
#define STATUS_NAME "status of "

// scalars.c
extern const GimpleType BOOL_GIMPLE_TYPE, INT64_GIMPLE_TYPE, UINT32_GIMPLE_TYPE, UINT64_GIMPLE_TYPE,
    POINTER_GIMPLE_TYPE;
TermType term_type_of(const GimpleType *type);
bool type_is_scalar(const GimpleType *type);
// An operation of a model's own, on 64-bit integers, which cannot wrap.
Term compute(HostReader *reader, TermOp op, Term a, Term b);

// cells.c
HostCell cell_new(HostReader *reader, CellOrigin origin, const char *name);
// The root with this key, which `is_new` says was just made.
HostCell cell_keyed(HostReader *reader, const void *key, size_t bytes, CellOrigin origin, const char *name,
                    bool *is_new);
HostCell cell_field(HostReader *reader, HostCell cell, const char *name);
HostCell cell_element(HostReader *reader, HostCell cell, Term index);
// Some bytes of the cell, which only a layout could name.
HostCell cell_part(HostReader *reader, HostCell cell);
// Follows a path such as ".stride[2]".
HostCell cell_at_path(HostReader *reader, HostCell cell, const char *path);
// As the source would write it.
const char *cell_name(HostReader *reader, HostCell cell);
Term cell_snapshot(HostReader *reader, HostCell cell);
Term pointer_at(HostReader *reader, HostCell cell, Term offset);
Term pointer_to(HostReader *reader, HostCell cell);
// To the first element of a root.
Term pointer_into(HostReader *reader, HostCell root);

// globals.c
HostCell cell_of_symbol(HostReader *reader, const char *symbol);

// memory.c
void cell_write(HostReader *reader, HostCell cell, Term value, Term condition);
// A scalar, or else a snapshot.
Term cell_read(HostReader *reader, HostCell cell, const GimpleType *type);
// Reads a snapshot as a scalar of that type, and leaves other values as they are.
Term value_resolve(HostReader *reader, Term value, const GimpleType *type);
// A new object that holds a value, so that its fields can be read.
HostCell cell_holding(HostReader *reader, Term value);
void cell_forget(HostReader *reader, HostCell cell, CellOrigin origin, const char *name, Term condition);
void memory_roll_back(HostReader *reader, uint32_t time);

// pointers.c
Term pointer_add(HostReader *reader, Term pointer, Term bytes);
// The pointers that a select chooses among, each with its condition. Null is left out.
typedef struct {
    Term condition, offset;
    HostCell cell;
} Pointee;
typedef LIST(Pointee) Pointees;
Pointees pointer_choices(HostReader *reader, Term pointer);
// `bytes` is the size of what is accessed, or 0 if that is not known.
CellTargets pointer_targets(HostReader *reader, Term pointer, uint64_t bytes);
void targets_add_element(HostReader *reader, CellTargets *targets, CellTarget array, Term index);
Term targets_read(HostReader *reader, CellTargets targets, const GimpleType *type);
void targets_write(HostReader *reader, CellTargets targets, Term value);
// Reads or writes through a pointer, at a path from what it points to.
Term pointer_read(HostReader *reader, Term pointer, const char *path, const GimpleType *type);
void pointer_write(HostReader *reader, Term pointer, const char *path, Term value);

// addresses.c
Term pointer_is_null(HostReader *reader, Term pointer);
Term pointer_as_integer(HostReader *reader, Term pointer);
// `op` is TERM_SUBTRACT, TERM_EQUAL or TERM_LESS, and `bytes` the size of an element.
Term pointer_relate(HostReader *reader, TermOp op, Term a, Term b, uint64_t bytes);

// inputs.c. An input's range is its type's unless it is given.
Term input_add(HostReader *reader, HostInput input, TermType type);
// The same input for each call with this name.
Term input_named(HostReader *reader, HostInput input, TermType type);
Term input_unknown(HostReader *reader, const GimpleType *type);
// What a cell that is not local holds at first.
Term input_of_cell(HostReader *reader, HostCell cell, const GimpleType *type);
// By a name such as "multiProcessorCount" or "maxGridSize[1]"; NO_TERM if it is no property of the device.
Term input_of_device(HostReader *reader, const char *name, TermType type);

// operands.c
// NULL if only memory knows it.
const GimpleType *operand_type(const HostReader *reader, const GimpleOperand *operand);
Term operand_value(HostReader *reader, const GimpleOperand *operand);
// `type` is that of the access, or NULL.
Term operand_as(HostReader *reader, const GimpleOperand *operand, const GimpleType *type);
void operand_assign(HostReader *reader, const GimpleOperand *result, Term value, const GimpleType *type);
HostCell variable_cell(HostReader *reader, uint32_t variable);
void variable_assign(HostReader *reader, uint32_t variable, Term value);
void statement_locate(HostReader *reader, const GimpleStatement *statement);

// arithmetic.c
Term arithmetic_result(HostReader *reader, const GimpleStatement *statement, const GimpleType *type);
Term arithmetic_test(HostReader *reader, const GimpleStatement *statement);

// control.c. The callee must have a shape. Returns NO_TERM if the result is unused.
Term function_run(HostReader *reader, const Call *call);

// loops.c
typedef void LoopTrip(HostReader *reader, uint32_t header);
void loop_run(HostReader *reader, uint32_t header, LoopTrip *run_blocks);

// call.c. These return NO_TERM if there is no result.
Term call_run(HostReader *reader, const GimpleStatement *statement);
Term call_function(HostReader *reader, const Call *call);
// Follows the body if there is one, whatever model there is.
Term call_body(HostReader *reader, const Call *call);

// opaque.c
Term call_opaquely(HostReader *reader, const Call *call);
// The same for a function that changes nothing which is followed.
Term call_purely(HostReader *reader, const Call *call);
// Forgets what a call may write through its arguments.
void call_forget_outputs(HostReader *reader, const Call *call);
const GimpleType *call_argument_type(const HostReader *reader, const Call *call, uint32_t position);
// An argument as a 64-bit integer or as a pointer, even if it was passed straight from memory.
Term argument_number(HostReader *reader, const Call *call, uint32_t position);
Term argument_pointer(HostReader *reader, const Call *call, uint32_t position);
Term call_status(HostReader *reader, const Call *call);

// escapes.c
// The pointers that a value holds, or once held, and if `is_deep` those in the local objects that they lead to.
IndexList held_pointers(HostReader *reader, Term value, bool is_deep);
// Code that is not read can get at the functions that a value leads to.
void value_escapes(HostReader *reader, Term value);

// gaps.c
void gap_add(HostReader *reader, const char *what, const char *reason);
// The function may be called in a way that was not followed.
void callee_escapes(HostReader *reader, Callee *callee, const char *reason);
void entry_queue(HostReader *reader, Callee *callee);

// run.c
HostReader *reader_create(Arena *arena, const HostRequest *request);
void entry_run(HostReader *reader, Callee *callee);

// record.c
// Returns the call to add values to, which lives until the next; or NULL if it is not kept.
HostCall *record_call(HostReader *reader, HostCallKind kind, const char *callee);
void record_value(HostReader *reader, HostCall *call, HostValue value);
void record_pointer(HostReader *reader, HostCall *call, HostValue value, Term pointer);
// Adds the integers and pointers among a call's arguments.
void record_scalars(HostReader *reader, HostCall *recorded, const Call *call, HostUse use);
// Keeps a new call with those.
void record_arguments(HostReader *reader, HostCallKind kind, const Call *call, HostUse use);

// launch.c. A launch with `<<<>>>`.
void launch_configured(HostReader *reader, const Call *call);
// Whether this is the call that a `<<<>>>` has pushed a configuration for.
bool launch_is_awaited(HostReader *reader, const Call *call);

static inline CellNode *cell_node(const HostReader *reader, HostCell cell)
{
    return &reader->cells.items[cell];
}

static inline CellNode *cell_root(const HostReader *reader, HostCell cell)
{
    return cell_node(reader, cell_node(reader, cell)->root);
}

static inline const TermNode *reader_term(const HostReader *reader, Term term)
{
    return term_node(reader->terms, term);
}

static inline Term number(HostReader *reader, Wide value)
{
    return term_constant(reader->terms, value);
}

static inline void reader_assume(HostReader *reader, Term truth)
{
    reader->path = path_assume(&reader->paths, reader->path, truth);
}

// A statement is one step, and takes about as long as a look at this many nodes of paths.
static inline uint64_t reader_steps(const HostReader *reader)
{
    enum { NODES_IN_STEP = 100 };
    return reader->steps + reader->paths.work / NODES_IN_STEP;
}

static inline bool reader_is_exhausted(const HostReader *reader)
{
    return reader_steps(reader) > reader->step_limit;
}

#endif
