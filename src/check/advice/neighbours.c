#include "check/advice/neighbours.h"

#include <stdlib.h>

#include "base/wide.h"

enum { ALIGNED_ZEROS = 4, MOST_ROUNDS = 16, LONGEST_SPAN = 4096 };

// A value as a constant plus the rest. The rest is a sum of multiples of other values, and `key` is that sum with a
// random number for each of them, so that equal keys mean equal sums.
typedef struct {
    uint64_t key;
    int64_t constant;
    unsigned zeros; // of the rest's low bits, counted up to ALIGNED_ZEROS
} LinearForm;

typedef struct {
    uint32_t value;
    uint32_t stretch; // of code without a branch, a barrier or the like
    unsigned family;  // only accesses of one can merge
    LinearForm address;
} Candidate;

typedef struct {
    Arena *arena;
    const KernelView *view;
    const Ssa *ssa;
    LinearForm *forms;
} Finder;

static unsigned lesser(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned zeros_in(int64_t constant)
{
    return (unsigned)__builtin_ctzll((uint64_t)constant | WIDEST_ACCESS_BYTES);
}

static unsigned whole_zeros(LinearForm form)
{
    return lesser(form.zeros, zeros_in(form.constant));
}

// The finaliser of SplitMix64.
static uint64_t scramble(uint64_t seed)
{
    seed = (seed ^ seed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    seed = (seed ^ seed >> 27) * UINT64_C(0x94d049bb133111eb);
    return seed ^ seed >> 31;
}

static LinearForm opaque(uint64_t identity, unsigned zeros)
{
    return (LinearForm){scramble(identity + 1), 0, lesser(zeros, ALIGNED_ZEROS)};
}

static LinearForm sum(LinearForm a, LinearForm b)
{
    return (LinearForm){a.key + b.key, (int64_t)((uint64_t)a.constant + (uint64_t)b.constant),
                        lesser(a.zeros, b.zeros)};
}

static LinearForm scaled(LinearForm a, int64_t factor)
{
    return (LinearForm){a.key * (uint64_t)factor, (int64_t)((uint64_t)a.constant * (uint64_t)factor),
                        lesser(a.zeros + zeros_in(factor), ALIGNED_ZEROS)};
}

// Only a constant that fits into the rest's low zeros cannot carry, and so passes through a change of width.
static LinearForm resized(LinearForm a, Operation operation)
{
    int64_t low = a.constant & (int64_t)low_mask(a.zeros);
    uint64_t high = (uint64_t)(a.constant - low) & low_mask(type_bits(operation.from));
    LinearForm form =
        opaque(scramble(a.key) + scramble(high << 16 | (uint64_t)operation.type << 8 | operation.from), a.zeros);
    form.constant = low;
    return form;
}

static LinearForm form_of_arithmetic(const Finder *finder, uint32_t v)
{
    const Value *value = ssa_value(finder->ssa, v);
    LinearForm a = finder->forms[value->arguments[0]], b = finder->forms[value->arguments[value->argument_count > 1]];
    bool is_constant = ssa_argument(finder->ssa, value, value->argument_count > 1)->kind == VALUE_CONSTANT;
    switch (value->operation.op) {
    case OP_FROM_GENERIC: return a;
    case OP_ADD: return sum(a, b);
    case OP_SUB: return sum(a, scaled(b, -1));
    case OP_MUL: return is_constant ? scaled(a, b.constant) : opaque(v, whole_zeros(a) + whole_zeros(b));
    case OP_SHL:
        return is_constant && (uint64_t)b.constant < 32 ? scaled(a, INT64_C(1) << b.constant)
                                                        : opaque(v, whole_zeros(a));
    case OP_OR:
        if (is_constant && (uint64_t)b.constant < UINT64_C(1) << a.zeros && !(a.constant & b.constant))
            return sum(a, b);
        return opaque(v, lesser(whole_zeros(a), whole_zeros(b)));
    case OP_AND: return opaque(v, whole_zeros(a) > whole_zeros(b) ? whole_zeros(a) : whole_zeros(b));
    case OP_SELECT:
    case OP_MIN:
    case OP_MAX: return opaque(v, lesser(whole_zeros(a), whole_zeros(b)));
    case OP_WIDEN:
    case OP_NARROW: return resized(a, value->operation);
    default: return opaque(v, 0);
    }
}

static LinearForm form_of(const Finder *finder, uint32_t v)
{
    const Value *value = ssa_value(finder->ssa, v);
    if (value->kind == VALUE_CONSTANT)
        return (LinearForm){0, (int64_t)sign_extend(value->constant, value->bits), ALIGNED_ZEROS};
    if (value->kind == VALUE_INPUT) return opaque(v, value->region < MANY_REGIONS ? ALIGNED_ZEROS : 0);
    if (value->kind == VALUE_ADDRESS)
        return (LinearForm){opaque(~(uint64_t)value->index << 1, 0).key, (int64_t)value->constant, ALIGNED_ZEROS};
    if (value_is(value, value->operation.op)) return form_of_arithmetic(finder, v);
    unsigned zeros = value->kind == VALUE_PHI ? ALIGNED_ZEROS : 0;
    for (uint32_t i = 0; zeros && i < value->argument_count; i++)
        zeros = lesser(zeros, whole_zeros(finder->forms[value->arguments[i]]));
    return opaque(v, zeros);
}

// What goes round a loop starts as aligned as can be, and loses zeros until nothing changes.
static bool find_forms(Finder *finder)
{
    uint32_t count = finder->ssa->values.count;
    finder->forms = ARENA_NEW(finder->arena, LinearForm, count);
    for (uint32_t v = 0; v < count; v++) finder->forms[v].zeros = ALIGNED_ZEROS;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool has_changed = false;
        for (uint32_t v = 0; v < count; v++) {
            LinearForm form = form_of(finder, v);
            has_changed |= form.zeros != finder->forms[v].zeros || form.constant != finder->forms[v].constant;
            finder->forms[v] = form;
        }
        if (!has_changed) return true;
    }
    return false;
}

// A load or a store of global or generic memory that says nothing about ordering or caches.
static bool is_plain_access(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    return (operation.op == OP_LOAD || operation.op == OP_STORE) && space_may_be_global(operation.space) &&
           !(instruction->traits & (TRAIT_ORDERED | TRAIT_CACHE_POLICY | TRAIT_PARAMETER));
}

// A number that differs between loads and stores, between generic and global addresses, and with `.nc`.
static unsigned family_of(const Instruction *access)
{
    return (access->traits & TRAIT_READ_ONLY ? 4U : 0) | (access->operation.space == SPACE_GLOBAL ? 2U : 0) |
           (access->operation.op == OP_STORE);
}

static bool ends_stretch(const Instruction *instruction)
{
    Op op = instruction->operation.op;
    Space space = instruction->operation.space;
    if (op == OP_LOAD || op == OP_STORE) return space_may_be_global(space) && !is_plain_access(instruction);
    return OP_FACTS[op].role == ROLE_MEMORY || OP_FACTS[op].role == ROLE_CONTROL || op == OP_BARRIER ||
           op == OP_UNKNOWN;
}

static uint32_t *number_stretches(Arena *arena, const Function *function)
{
    uint32_t *stretches = ARENA_NEW(arena, uint32_t, function->instruction_count);
    for (uint32_t i = 1; i < function->instruction_count; i++)
        stretches[i] = stretches[i - 1] + ends_stretch(&function->instructions[i - 1]);
    return stretches;
}

#define ORDER_BY(left, right)                                                                                          \
    if ((left) != (right)) return (left) < (right) ? -1 : 1

static int compare_families(const Candidate *a, const Candidate *b)
{
    ORDER_BY(a->stretch, b->stretch);
    ORDER_BY(a->address.key, b->address.key);
    ORDER_BY(a->family, b->family);
    return 0;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    ORDER_BY(compare_families(a, b), 0);
    ORDER_BY(a->address.constant, b->address.constant);
    ORDER_BY(a->value, b->value);
    return 0;
}

typedef LIST(Candidate) Candidates;

static Candidates find_candidates(const Finder *finder)
{
    const Function *kernel = finder->view->program.functions;
    const uint32_t *stretches = number_stretches(finder->arena, kernel);
    Candidates candidates = {0};
    for (uint32_t v = 0; v < finder->ssa->values.count; v++) {
        const Value *access = ssa_value(finder->ssa, v);
        if (access->kind != VALUE_ACCESS || access->constant >= WIDEST_ACCESS_BYTES) continue;
        const Instruction *instruction = access->instruction;
        const Region *region = model_region_of(&finder->view->model, access);
        if (!region || !region_is_global(region->kind) || instruction->guard != NO_INDEX ||
            !is_plain_access(instruction) || view_function_of(finder->view, instruction) != kernel)
            continue;
        LIST_PUSH(finder->arena, candidates,
                  (Candidate){v, stretches[instruction - kernel->instructions], family_of(instruction),
                              finder->forms[access->arguments[0]]});
    }
    if (candidates.count) qsort(candidates.items, candidates.count, sizeof(Candidate), compare_candidates);
    return candidates;
}

// How many candidates, from the first on, cover exactly that many aligned bytes; or 0.
static uint32_t count_covering(const Finder *finder, const Candidate *first, uint32_t available, unsigned bytes)
{
    if (1U << whole_zeros(first->address) < bytes) return 0;
    uint64_t covered = 0;
    uint32_t count = 0;
    for (; count < available && covered < bytes; count++) {
        const Value *access = ssa_value(finder->ssa, first[count].value);
        if (compare_families(first, &first[count]) || access->block != ssa_value(finder->ssa, first->value)->block ||
            (uint64_t)first[count].address.constant - (uint64_t)first->address.constant != covered ||
            covered % access->constant)
            return 0;
        covered += access->constant;
    }
    return covered == bytes && count > 1 ? count : 0;
}

// Whether the run may move past an access that lies between its members, if need be on the word of `rival`.
static bool may_pass(const Finder *finder, Run *run, LinearForm start, const Value *access)
{
    const Model *model = &finder->view->model;
    if (!run->is_store && access->operation.op == OP_LOAD) return true;
    if (!region_is_global(model_access_kind(model, access))) return true;
    const Instruction *load = run->is_store ? access->instruction : run->members.items[0].instruction;
    if (load->traits & TRAIT_READ_ONLY) return true;
    LinearForm address = finder->forms[access->arguments[0]];
    if (address.key == start.key) {
        uint64_t distance = (uint64_t)address.constant - (uint64_t)start.constant;
        return distance >= run->bytes && -distance >= access->constant;
    }
    const Region *other = model_region_of(model, access);
    if (!other || other == run->region) return false;
    if (other->kind == REGION_BUFFER || run->region->kind == REGION_BUFFER) run->rival = other;
    return true;
}

static bool make_run(const Finder *finder, const Candidate *members, uint32_t count, Run *run)
{
    uint32_t first = NO_INDEX, last = 0;
    for (uint32_t i = 0; i < count; i++) {
        first = lesser(first, members[i].value);
        if (members[i].value > last) last = members[i].value;
    }
    run->is_store = ssa_value(finder->ssa, first)->operation.op == OP_STORE;
    run->region = model_region_of(&finder->view->model, ssa_value(finder->ssa, first));
    run->address = ssa_value(finder->ssa, first)->arguments[0];
    if (last - first > LONGEST_SPAN) return false;
    for (uint32_t v = first; v <= last; v++) {
        const Value *access = ssa_value(finder->ssa, v);
        if (access->kind != VALUE_ACCESS) continue;
        uint32_t i = 0;
        while (i < count && members[i].value != v) i++;
        if (i < count)
            LIST_PUSH(
                finder->arena, run->members,
                (Neighbour){access->instruction, (unsigned)(members[i].address.constant - members->address.constant)});
        else if (!may_pass(finder, run, members->address, access))
            return false;
    }
    return true;
}

RunList neighbours_find(Arena *arena, const KernelView *view)
{
    Finder finder = {.arena = arena, .view = view, .ssa = &view->ssa};
    RunList runs = {0};
    if (!find_forms(&finder)) return runs;
    Candidates candidates = find_candidates(&finder);
    for (uint32_t i = 0, taken; i < candidates.count; i += taken ? taken : 1) {
        taken = 0;
        for (unsigned bytes = WIDEST_ACCESS_BYTES; bytes >= 4 && !taken; bytes /= 2) {
            Run run = {.bytes = bytes};
            uint32_t count = count_covering(&finder, &candidates.items[i], candidates.count - i, bytes);
            if (!count || !make_run(&finder, &candidates.items[i], count, &run)) continue;
            LIST_PUSH(arena, runs, run);
            taken = count;
        }
    }
    return runs;
}
