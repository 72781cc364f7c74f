// Loops. The first trips are run one by one. The rest are summarised as one trip with any number, in which counters
// have their closed forms, and all else that the loop writes is unknown.
#include "host/read/reader.h"
#include "host/read/shape.h"
#include "host/terms/evaluate.h"

enum {
    MOST_SETTLED_TRIPS = 64, // whose tests are all decided
    MOST_CALLING_TRIPS = 8,  // the same, in a loop that calls the GPU
    MOST_OPEN_TRIPS = MAX_TENSOR_RANK + 1,
    MOST_SCALING_TRIPS = 42, // in a loop that doubles or halves a number
    UNROLLING_STEPS = 4000,  // for a loop with all that it holds
    MOST_ROUNDS = 6,         // of finding what the loop writes
};

#define MOST_TRIPS ((Wide)1 << 40)

// A cell that the loop writes.
typedef struct {
    HostCell cell;
    GimpleType type;   // of a number or a pointer; of no kind for anything else
    Term start, trial; // its values before the summary, and at the start of the latest trial trip
    Term step;         // by which each trip moves it, or NO_TERM
    SourcePlace place; // of the sum that takes the step
    bool decides;      // whether the loop goes on
} Varying;

typedef struct {
    HostReader *reader;
    LoopTrip *run_blocks;
    const Shape *shape;
    uint32_t header, trips;
    HostPath path;  // on which the summary starts
    uint32_t birth; // of the youngest object that was there before the latest trip
    LIST(Varying) varying;
    IndexList exits;   // the blocks after the loop
    uint32_t *waiting; // how many paths each had before the summary
} Summary;

static bool scales_a_number(const Shape *shape, uint32_t header)
{
    bool scales = false;
    FOR_EACH (block, shape->order) {
        if (!shape_is_in_loop(shape, *block, header)) continue;
        FOR_EACH (statement, shape->body->blocks.items[*block].statements) {
            const GimpleOperand *operands = statement->operands.items;
            if (statement->result.steps.count || (statement->operands.count && operands->steps.count)) return false;
            if (statement->operands.count != 2) continue;
            scales |= statement->code == GIMPLE_SHIFT_LEFT && operands[0].kind == GIMPLE_NUMBER;
            if (operands[1].kind != GIMPLE_NUMBER) continue;
            scales |= statement->code >= GIMPLE_MULTIPLY && statement->code <= GIMPLE_SHIFT_RIGHT;
        }
    }
    return scales;
}

static GimpleType type_of_value(const HostReader *reader, Term value)
{
    const TermNode *node = reader_term(reader, value);
    if (node->op == TERM_POINTER) return POINTER_GIMPLE_TYPE;
    if (node->op == TERM_AGGREGATE || node->op == TERM_SELECT || node->type.is_float) return (GimpleType){0};
    TermType type = node->op == TERM_CONSTANT ? INT64_TYPE : node->type;
    return (GimpleType){GIMPLE_INTEGER, type.bits, type.is_signed, .name = "", .bytes = (type.bits + 7U) / 8};
}

// A local variable has its declared type, where a constant that is stored in it has none.
static GimpleType type_of_write(const HostReader *reader, HostCell cell, const Write *write)
{
    const GimpleBody *body = reader->frame->body;
    for (uint32_t v = 0; v < body->variables.count; v++)
        if (reader->frame->cells[v] == cell) return *body->variables.items[v].type;
    return cell == write->cell ? type_of_value(reader, write->value) : (GimpleType){0};
}

// Another trip may write another element, so the whole array counts.
static HostCell outermost_array(const HostReader *reader, HostCell cell)
{
    HostCell array = cell;
    for (const CellNode *node; (node = cell_node(reader, cell))->parent != NO_CELL; cell = node->parent) {
        bool is_pointee = node->index == TERM_FALSE && cell != array && cell_node(reader, node->parent)->type;
        if (node->index != NO_TERM && !is_pointee) array = node->parent;
    }
    return array;
}

// Returns whether any of the writes since that time is to a cell that was not known to vary.
static bool note_writes(Summary *summary, uint32_t time)
{
    HostReader *reader = summary->reader;
    uint32_t known = summary->varying.count;
    for (; time < reader->writes.count; time++) {
        const Write *write = &reader->writes.items[time];
        HostCell cell = outermost_array(reader, write->cell);
        bool is_known = cell_root(reader, cell)->birth > summary->birth;
        for (uint32_t i = 0; i < summary->varying.count && !is_known; i++)
            is_known = summary->varying.items[i].cell == cell;
        if (!is_known)
            LIST_PUSH(&reader->run, summary->varying,
                      (Varying){cell, type_of_write(reader, cell, write), .step = NO_TERM});
    }
    return summary->varying.count > known;
}

static bool may_count(const Varying *varying)
{
    return varying->type.kind == GIMPLE_INTEGER || varying->type.kind == GIMPLE_POINTER;
}

static void forget_varying(Summary *summary)
{
    summary->reader->path = summary->path;
    FOR_EACH (varying, summary->varying) cell_forget(summary->reader, varying->cell, ORIGIN_UNKNOWN, "", TERM_TRUE);
}

// Leaves the reader on the path that goes round again. Those that leave the loop are dropped.
static void run_trip(Summary *summary, bool is_muted)
{
    HostReader *reader = summary->reader;
    IndexList *arrivals = reader->frame->arrivals;
    if (reader->path == NO_PATH) return;
    LIST_PUSH(&reader->run, arrivals[summary->header], reader->path);
    reader->muted += is_muted;
    summary->run_blocks(reader, summary->header);
    reader->muted -= is_muted;
    for (uint32_t i = 0; i < summary->exits.count; i++) arrivals[summary->exits.items[i]].count = summary->waiting[i];
    reader->path = paths_merge(&reader->paths, &arrivals[summary->header]);
}

// Whether it rests on nothing that the trial trip made up.
static bool is_invariant(HostReader *reader, Term term, uint32_t first_input)
{
    TermSlice slice = term_slice(&reader->run, reader->terms, &term, 1);
    FOR_EACH (input, slice.inputs) {
        HostInputKind kind = reader->terms->inputs.items[*input].kind;
        if (*input >= first_input && (kind == HOST_UNKNOWN || kind == HOST_RESULT || kind == HOST_TRIP)) return false;
    }
    return true;
}

static Term step_of(HostReader *reader, Varying *varying, Term next, uint32_t first_input)
{
    const TermNode node = *reader_term(reader, next), *before = reader_term(reader, varying->trial);
    Term step = NO_TERM;
    if (node.op == TERM_POINTER && before->op == TERM_POINTER && node.index == before->index) step = node.operands[0];
    // `i += n` with a wider or an unsigned `n` is computed in that type.
    const TermNode *sum = &node;
    while (sum->op == TERM_CAST) sum = reader_term(reader, sum->operands[0]);
    for (unsigned side = 0; side < (sum->op == TERM_ADD ? 2U : sum->op == TERM_SUBTRACT); side++) {
        const TermNode *old = reader_term(reader, sum->operands[side]);
        while (old->op == TERM_CAST && old->type.bits >= before->type.bits) old = reader_term(reader, old->operands[0]);
        if (old == before) step = sum->operands[!side];
    }
    bool counts_down = sum->op == TERM_SUBTRACT;
    varying->place = sum->place.file ? sum->place : reader->place;
    if (step == NO_TERM || !is_invariant(reader, step, first_input)) return NO_TERM;
    return counts_down ? compute(reader, TERM_SUBTRACT, TERM_FALSE, step) : step;
}

// Runs a trip in which all that is known to vary is unknown. Returns whether it writes anything else.
static bool try_trip(Summary *summary)
{
    HostReader *reader = summary->reader;
    uint32_t time = reader->writes.count, first_input = reader->terms->inputs.count, count = summary->varying.count;
    reader->path = summary->path;
    FOR_EACH (varying, summary->varying)
        if (may_count(varying)) varying->start = cell_read(reader, varying->cell, &varying->type);
    forget_varying(summary);
    FOR_EACH (varying, summary->varying)
        if (may_count(varying)) varying->trial = cell_read(reader, varying->cell, &varying->type);
    run_trip(summary, true);
    Term goes_on = reader->path == NO_PATH ? TERM_FALSE : path_includes(&reader->paths, summary->path, reader->path);
    TermSlice tested = term_slice(&reader->run, reader->terms, &goes_on, 1);
    for (uint32_t i = 0; i < count; i++) {
        Varying *varying = &summary->varying.items[i];
        varying->decides = slice_position(&tested, varying->trial) != NO_INDEX;
        bool is_read = may_count(varying) && reader->path != NO_PATH;
        varying->step =
            is_read ? step_of(reader, varying, cell_read(reader, varying->cell, &varying->type), first_input) : NO_TERM;
    }
    bool has_more = note_writes(summary, time);
    memory_roll_back(reader, time);
    return has_more;
}

// A counter that the loop tests is taken not to wrap, since the test would hold again long after the loop has ended.
static void set_counters(Summary *summary, Term trips_on)
{
    HostReader *reader = summary->reader;
    FOR_EACH (varying, summary->varying) {
        if (varying->step == NO_TERM || reader->path == NO_PATH) continue;
        Term moved = compute(reader, TERM_MULTIPLY, trips_on, varying->step), value;
        if (varying->type.kind == GIMPLE_POINTER) {
            value = pointer_add(reader, varying->start, moved);
        } else {
            TermType type = term_type_of(&varying->type);
            value = term_apply(reader->terms, TERM_ADD, type, varying->start, moved, varying->place);
            if (type.bits < 64 && varying->decides)
                reader_assume(reader,
                              compute(reader, TERM_EQUAL, value, compute(reader, TERM_ADD, varying->start, moved)));
        }
        cell_write(reader, varying->cell, value, TERM_TRUE);
    }
}

static bool tests_last(const Summary *summary)
{
    FOR_EACH (from, summary->shape->blocks[summary->header].predecessors)
        if (shape_is_in_loop(summary->shape, *from, summary->header) &&
            summary->shape->blocks[*from].successors.count > 1)
            return true;
    return false;
}

static void run_any_trip(Summary *summary, SourcePlace place)
{
    HostReader *reader = summary->reader;
    uint32_t time = reader->writes.count;
    HostInput input = {arena_format(&reader->run, "trip of the loop at line %u", place.line), HOST_TRIP,
                       .range = {0, MOST_TRIPS}};
    Term trips_on = input_add(reader, input, INT64_TYPE), done = number(reader, summary->trips);
    forget_varying(summary);
    reader_assume(reader, term_not(reader->terms, compute(reader, TERM_LESS, trips_on, done)));
    trips_on = compute(reader, TERM_SUBTRACT, trips_on, done);
    // In a loop that tests at its end, only the trip before says that this one happens.
    bool needs_previous = tests_last(summary);
    set_counters(summary, compute(reader, TERM_SUBTRACT, trips_on, needs_previous));
    if (needs_previous) run_trip(summary, true);
    run_trip(summary, false);
    memory_roll_back(reader, time);
}

static void find_exits(Summary *summary)
{
    HostReader *reader = summary->reader;
    const Shape *shape = summary->shape;
    FOR_EACH (block, shape->order) {
        bool follows = false;
        FOR_EACH (from, shape->blocks[*block].predecessors) follows |= shape_is_in_loop(shape, *from, summary->header);
        if (follows && !shape->blocks[*block].is_doomed && !shape_is_in_loop(shape, *block, summary->header))
            LIST_PUSH(&reader->run, summary->exits, *block);
    }
    summary->waiting = ARENA_NEW(&reader->run, uint32_t, summary->exits.count);
    for (uint32_t i = 0; i < summary->exits.count; i++)
        summary->waiting[i] = reader->frame->arrivals[summary->exits.items[i]].count;
}

// The loop is taken to end, by any of its exits, and most likely by the test in its header.
static void leave_loop(Summary *summary, SourcePlace place)
{
    HostReader *reader = summary->reader;
    forget_varying(summary);
    HostInput input = {arena_format(&reader->run, "exit of the loop at line %u", place.line), .kind = HOST_SETTING};
    for (uint32_t i = 0; i < summary->exits.count; i++)
        FOR_EACH (next, summary->shape->blocks[summary->header].successors)
            if (*next == summary->exits.items[i]) input.usual = i;
    Term exit = summary->exits.count > 1 ? input_add(reader, input, INT64_TYPE) : TERM_FALSE;
    for (uint32_t i = 0; i < summary->exits.count; i++) {
        Term is_taken =
            i + 1 == summary->exits.count ? TERM_TRUE : compute(reader, TERM_EQUAL, exit, number(reader, i));
        HostPath path = path_assume(&reader->paths, reader->path, is_taken);
        if (path != NO_PATH) LIST_PUSH(&reader->run, reader->frame->arrivals[summary->exits.items[i]], path);
        reader_assume(reader, term_not(reader->terms, is_taken));
    }
}

// `time` is when the latest trip began.
static void summarise(Summary *summary, uint32_t time)
{
    HostReader *reader = summary->reader;
    const GimpleBlock *header = &summary->shape->body->blocks.items[summary->header];
    statement_locate(reader, header->statements.count ? header->statements.items : &header->last);
    SourcePlace place = reader->place;
    uint32_t calls = reader->calls_made, rounds = 0;
    find_exits(summary);
    note_writes(summary, time);
    while (try_trip(summary) && !reader_is_exhausted(reader))
        if (++rounds == MOST_ROUNDS) reader->steps = reader->step_limit + 1;
    reader->place = place;
    if (reader->calls_made > calls && !reader->muted) run_any_trip(summary, place);
    leave_loop(summary, place);
}

void loop_run(HostReader *reader, uint32_t header, LoopTrip *run_blocks)
{
    IndexList *arrivals = &reader->frame->arrivals[header];
    Summary summary = {reader, run_blocks, reader->frame->callee->shape, header, .trips = 0};
    uint64_t outer_limit = reader->loop_limit;
    if (!outer_limit) reader->loop_limit = reader_steps(reader) + UNROLLING_STEPS;
    uint32_t calls = reader->calls_made, time = reader->writes.count, open_trips = 0;
    uint32_t most_open = scales_a_number(summary.shape, header) ? MOST_SCALING_TRIPS : MOST_OPEN_TRIPS;
    for (HostPath before = NO_PATH; !reader_is_exhausted(reader); before = summary.path, summary.trips++) {
        summary.path = paths_merge(&reader->paths, arrivals);
        if (summary.path == NO_PATH) break;
        open_trips += summary.trips && summary.path != before;
        bool has_calls = reader->calls_made > calls;
        bool is_long = has_calls ? open_trips || summary.trips == MOST_CALLING_TRIPS
                                 : open_trips == most_open || summary.trips == MOST_SETTLED_TRIPS;
        if (is_long || (summary.trips && reader_steps(reader) > reader->loop_limit)) {
            summarise(&summary, time);
            break;
        }
        time = reader->writes.count;
        summary.birth = reader->births;
        LIST_PUSH(&reader->run, *arrivals, summary.path);
        run_blocks(reader, header);
    }
    reader->loop_limit = outer_limit;
}
