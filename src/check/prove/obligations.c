#include "check/prove/obligations.h"

#include "check/model/plausible.h"

enum { MIN_COPIES = 4, MAX_COPIES = 128 };

static void add_range_check(Obligations *all, const RangeCheck *check)
{
    Range range = symbolic_range(all->symbolic, check->operand);
    const Value *value = ssa_value(all->symbolic->ssa, check->value);
    Obligation obligation = {
        .value = check->value, .argument = check->argument, .subject = check->operand, .ambiguity = value->ambiguity};
    if (range.high > check->allowed.high) {
        obligation.allowed = (Range){-RANGE_INFINITY, check->allowed.high};
        LIST_PUSH(all->symbolic->arena, all->list, obligation);
    }
    if (range.low < check->allowed.low) {
        obligation.demand = NOT_TOO_SMALL;
        obligation.allowed = (Range){check->allowed.low, RANGE_INFINITY};
        LIST_PUSH(all->symbolic->arena, all->list, obligation);
    }
}

static void add_access(Obligations *all, uint32_t v)
{
    Symbolic *symbolic = all->symbolic;
    const Value *access = ssa_value(symbolic->ssa, v);
    const Symbol *address = &symbolic->symbols[access->arguments[0]];
    if (wide_power(known_trailing_zeros(address->known)) >= access->constant) return;
    LIST_PUSH(symbolic->arena, all->list,
              (Obligation){
                  .demand = ALIGNED, .value = v, .subject = address->value, .alignment = (unsigned)access->constant});
}

// As in `while ((i = atomicAdd(next, 1)) < n)`. `bounds` gets the inputs that end that loop.
static bool is_work_queue(const Obligations *all, const Value *counter, InputSet *bounds)
{
    const Ssa *ssa = all->symbolic->ssa;
    uint32_t loop = ssa_block(ssa, counter->block)->loop;
    InputSet own = counter->index == NO_INDEX ? 0 : all->influences->of_input[counter->index];
    *bounds = 0;
    for (uint32_t b = loop; loop != NO_INDEX && b < ssa->blocks.count; b++) {
        const Block *block = ssa_block(ssa, b);
        if (block->ending != END_BRANCH || block->loop != loop ||
            (ssa_in_loop(ssa, block->successors[0], loop) && ssa_in_loop(ssa, block->successors[1], loop)))
            continue;
        InputSet steering = all->influences->of_value[block->condition].steering;
        if (steering & own) *bounds |= steering & ~own;
    }
    return *bounds;
}

static void add_counter(Obligations *all, uint32_t v)
{
    Symbolic *symbolic = all->symbolic;
    const Value *counter = ssa_value(symbolic->ssa, v);
    bool is_unsigned =
        counter->index != NO_INDEX && model_input(symbolic->model, counter->index)->kind == SOURCE_UNSIGNED;
    InputSet bounds;
    bool is_queue = is_work_queue(all, counter, &bounds);
    // A queue's counter passes the amount of work by no more than each thread's last try.
    Polynomial total = is_queue && bounds & all->influences->wide
                           ? symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false)
                           : symbolic_counter_total(symbolic, v, is_queue);
    Range allowed = {-RANGE_INFINITY,
                     range_of_type(32, !is_unsigned).high + (symbolic->with_edges ? 1 : EDGE_OVERSHOOT)};
    uint32_t before = all->list.count;
    add_range_check(all, &(RangeCheck){v, 0, total, allowed});
    if (all->list.count > before) all->list.items[before].queue_bounds = bounds;
}

Obligations obligations_find(Symbolic *symbolic, const Influences *influences)
{
    Obligations all = {.symbolic = symbolic, .influences = influences};
    for (uint32_t v = 0, check = 0; v < symbolic->ssa->values.count; v++) {
        for (; check < symbolic->checks.count && symbolic->checks.items[check].value == v; check++)
            add_range_check(&all, &symbolic->checks.items[check]);
        if (ssa_value(symbolic->ssa, v)->kind == VALUE_ACCESS) add_access(&all, v);
        if (ssa_value(symbolic->ssa, v)->is_counter) add_counter(&all, v);
    }
    return all;
}

// The buffers whose accesses may be relied on to bound the grid.
static BufferSet covering_buffers(const Obligations *all, const Obligation *obligation)
{
    const Ssa *ssa = all->symbolic->ssa;
    const Value *value = ssa_value(ssa, obligation->value);
    // Host code says what the grid is, and it may be larger than the work.
    if (all->symbolic->launch) return 0;
    // The guards after a float are evaluated as if it had not rounded, so to use them here would be circular.
    if (type_is_float(value->operation.from)) return 0;
    // Likewise, those after a mask that may be a cast are evaluated as if the programmer had written the mask.
    if (value_is(value, OP_AND) && value->ambiguity == AMBIGUOUS_MASK &&
        !exact_bits_kept(value->operation, ssa_argument(ssa, value, 1)->constant))
        return 0;
    // What an unsigned test says of the grid holds only once its sides are known not to be far below zero.
    if (value_is(value, OP_COMPARE) && !value_reads_signed(value) && obligation->demand == NOT_TOO_SMALL) return 0;
    // An access whose address comes from the counter says nothing of the grid; only one that is indexed by thread does.
    return value->is_counter ? all->influences->per_thread
                             : influences_covered_buffers(all->influences, obligation->value);
}

static const Cover *cover_for(Obligations *all, const Obligation *obligation)
{
    BufferSet buffers = covering_buffers(all, obligation);
    for (uint32_t i = 0; i < all->covers.count; i++)
        if (all->covers.items[i]->buffers == buffers) return all->covers.items[i];
    Cover found = cover_find(all->symbolic, all->influences, buffers);
    LIST_PUSH(all->symbolic->arena, all->covers, arena_copy(all->symbolic->arena, &found, 1, sizeof found));
    return all->covers.items[all->covers.count - 1];
}

static bool holds_in_each(Prover *prover, const Obligation *obligation, const Alternatives *alternatives, Effort effort)
{
    bool holds = alternatives->count > 0;
    for (uint32_t i = 0; holds && i < alternatives->count; i++) {
        ProverMark mark = prover_mark(prover);
        prover_assume(prover, &alternatives->items[i]);
        holds = prover_shows_within(prover, obligation->subject, obligation->allowed, effort);
        prover_restore(prover, mark);
    }
    return holds;
}

static bool holds_under(Obligations *all, const Obligation *obligation, uint32_t guard, Effort effort)
{
    Prover *prover = all->symbolic->prover;
    prover_enter(prover, guard);
    if (obligation->demand == ALIGNED)
        return prover_shows_multiple(prover, obligation->subject, obligation->alignment, effort);
    if (prover_shows_within(prover, obligation->subject, obligation->allowed, effort)) return true;
    const Cover *cover = cover_for(all, obligation);
    prover_enter(prover, guard);
    for (int kind = 0; kind < COVER_KINDS; kind++)
        if (holds_in_each(prover, obligation, &cover->of_kind[kind], effort)) return true;
    return false;
}

// Unrolling repeats an obligation with other constants, each under more facts. One proof of the hardest does for all.
typedef struct {
    Obligation *first, *end;
    Claim hardest;
    unsigned count;
} Copies;

// If the other is a copy, gives the range that the first one's subject must be in for it to hold.
static bool is_copy(const Guards *guards, const Copies *copies, const Obligation *other, Range *range)
{
    const Obligation *first = copies->first;
    if (!obligation_is_open(other) || other->demand != first->demand ||
        !polynomial_differs_by_constant(first->subject, other->subject))
        return false;
    Wide offset = polynomial_constant_term(first->subject) - polynomial_constant_term(other->subject);
    *range = range_add(other->allowed, range_of_constant(offset));
    return guards_common(guards, copies->hardest.guard, guards_at_uses(guards, other->value)) == copies->hardest.guard;
}

static Copies find_copies(const Obligations *all, Obligation *first)
{
    const Guards *guards = all->symbolic->guards;
    uint32_t guard = guards_before_access(guards, first->value);
    Copies copies = {first, first + wide_min(MAX_COPIES, all->list.items + all->list.count - first),
                     .hardest = {.guard = guard, .subject = first->subject, .allowed = first->allowed}};
    Range range;
    for (const Obligation *other = first; first->demand != ALIGNED && other < copies.end; other++) {
        if (!is_copy(guards, &copies, other, &range)) continue;
        copies.hardest.allowed = range_meet(copies.hardest.allowed, range);
        copies.count++;
    }
    return copies;
}

static void mark_proved(const Obligations *all, const Copies *copies)
{
    Range range;
    for (Obligation *other = copies->first; other < copies->end; other++)
        other->is_proved |= is_copy(all->symbolic->guards, copies, other, &range);
}

void obligation_prove(Obligations *all, Obligation *obligation, Effort effort)
{
    const Guards *guards = all->symbolic->guards;
    const UseGuards *need = &guards->needs[obligation->value];
    all->symbolic->current = obligation->value;
    Copies copies = find_copies(all, obligation);
    if (copies.count >= MIN_COPIES) {
        prover_enter(all->symbolic->prover, copies.hardest.guard);
        if (prover_shows_within(all->symbolic->prover, obligation->subject, copies.hardest.allowed, effort))
            mark_proved(all, &copies);
        if (obligation->is_proved) return;
    }
    obligation->is_proved = holds_under(all, obligation, guards_at_uses(guards, obligation->value), effort);
    if (obligation->is_proved || need->count < 2) return;
    obligation->is_proved = true;
    for (uint32_t i = 0; obligation->is_proved && i < need->count; i++)
        obligation->is_proved = holds_under(all, obligation, need->guards[i], effort);
}

Answer obligation_ask_solver(Obligations *all, Obligation *obligation, Solver *solver, Wide *inputs)
{
    Copies copies = find_copies(all, obligation);
    if (copies.count >= MIN_COPIES && solver_decide(solver, all->symbolic, &copies.hardest, NULL) == CLAIM_HOLDS) {
        mark_proved(all, &copies);
        return CLAIM_HOLDS;
    }
    const UseGuards *need = &all->symbolic->guards->needs[obligation->value];
    const Cover *cover = obligation->demand == ALIGNED ? NULL : cover_for(all, obligation);
    Claim claim = {0, cover, obligation->subject, obligation->allowed, obligation->alignment};
    Answer answer = CLAIM_HOLDS;
    for (uint32_t i = 0; answer == CLAIM_HOLDS && i < need->count; i++) {
        claim.guard = need->guards[i];
        answer = solver_decide(solver, all->symbolic, &claim, inputs);
    }
    obligation->is_proved = answer == CLAIM_HOLDS;
    return answer;
}

// An atom that is not an input goes by its number.
static void print_polynomial(FILE *out, const Symbolic *symbolic, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++) {
        (void)fprintf(out, "%s%s", i ? " + " : "", wide_text(a.terms[i].coefficient).text);
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            uint32_t input = symbolic_input_of_atom(symbolic, monomial_first(rest));
            if (input == NO_INDEX)
                (void)fprintf(out, " a%u", monomial_first(rest));
            else
                (void)fprintf(out, " %s", model_input(symbolic->model, input)->name);
        }
    }
}

void obligations_print(FILE *out, const Obligations *all)
{
    static const char *const DEMANDS[] = {"not too large", "not too small", "aligned"};
    for (uint32_t i = 0; i < all->list.count; i++) {
        const Obligation *obligation = &all->list.items[i];
        const char *status = obligation->is_proved ? "proved" : obligation->is_settled ? "broken" : "open";
        (void)fprintf(out, "%s at v%u, %s: ", status, obligation->value, DEMANDS[obligation->demand]);
        print_polynomial(out, all->symbolic, obligation->subject);
        (void)fputc('\n', out);
    }
}
