// A wrap is a fault even where every address is right, if the kernel goes on to use the wrong value. That is so for any
// value that is widened to 64 bits after the wrap, and for one made only of sizes, indices and counters that is stored,
// compared or converted to a float, as in `out[i] = row * n`.
#include "check/lower/lower.h"
#include "check/model/passes.h"
#include "check/model/patterns.h"
#include "check/model/value_flags.h"

enum {
    FROM_SIZES = 1 << 0,     // on some path it is made only of sizes, indices, counters and constants
    SIZES_MAY_WRAP = 1 << 1, // and of narrow arithmetic on those
    MAY_WRAP = 1 << 2,       // it is narrow arithmetic on anything, that has not been widened yet
    FROM_FLOAT_BITS = 1 << 3,
    WAS_WIDENED = 1 << 4,     // it is made from a value that was widened after it may have wrapped
    FLOAT_OF_SIZES = 1 << 5,  // it is plain arithmetic in floats on sizes, indices and constants alone
    WIDE_DIFFERENCE = 1 << 6, // it is made only of sizes, and of a 64-bit difference that may be negative
    // A first round finds these, so that `valid ? x[i] : 0` is data though one of its paths has none.
    HAS_DATA = 1 << 7,
    HAS_SIZES = 1 << 8,
    HAS_HASH = 1 << 9,
    INGREDIENTS = HAS_DATA | HAS_SIZES | HAS_HASH,
};

enum { MAX_CONDITIONS = 2 };

// What all uses of a value have in common: a block that dominates them, and conditions that hold at each.
typedef struct {
    bool is_used;
    bool is_kept;   // by some way that passes no comparison of integers
    bool is_stored; // as an integer, by some way that passes no float and no mask
    uint32_t block, condition_count;
    PredicateResult conditions[MAX_CONDITIONS];
} CommonUse;

static bool may_wrap_itself(const Ssa *ssa, const Value *value)
{
    uint64_t mask;
    if (value->wraps || value->bits == 1) return false;
    if (value_is_with_constant(ssa, value, OP_AND, &mask))
        return exact_bits_kept(value->operation, mask) || value->operation.mark == CUT_MAY_NARROW ||
               value->operation.mark == CUT_SHORT;
    if (value->bits == 64) return value_raises(ssa, value);
    return value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_MUL) || value_is(value, OP_NEG) ||
           value_is(value, OP_SHL) || value_is(value, OP_NARROW) || exact_cuts_short(value->operation) ||
           pattern_hides_arithmetic(ssa, value);
}

// A parameter's array may hold a shape, but one in constant memory that is indexed at run time is a table of data.
static bool loads_size(const Model *model, const Value *load)
{
    const Value *access = ssa_argument(model->ssa, load, 0);
    const Region *region = model_region_of(model, access);
    if (value_is_atomic_sum(load) || (region && region->kind == REGION_PARAMETER)) return true;
    return region && region->kind == REGION_VARIABLE && region->variable->space == SPACE_CONSTANT &&
           !region->variable->initializer && ssa_argument(model->ssa, access, 0)->kind == VALUE_ADDRESS;
}

// Shared memory holds data too if an asynchronous copy may fill it.
static bool loads_data(const Model *model, const Value *load)
{
    RegionKind kind = model_access_kind(model, ssa_argument(model->ssa, load, 0));
    return !region_is_private(kind) || (kind == REGION_SHARED && model->ssa->has_unseen_store);
}

static unsigned ingredients_of(const void *context, const Value *value)
{
    const ValueFlags *origins = context;
    const Model *model = origins->model;
    unsigned any = 0;
    if (value->bits <= 1) return 0;
    if (value->kind == VALUE_INPUT) return HAS_SIZES;
    if (value->kind == VALUE_LOAD)
        return loads_size(model, value) ? HAS_SIZES : loads_data(model, value) ? HAS_DATA : 0;
    if (value_is(value, OP_COUNT_ONES) || value_is(value, OP_LEADING_ZEROS)) return 0;
    for (uint32_t i = 0; i < value->argument_count; i++) any |= origins->of_value[value->arguments[i]];
    return (any & INGREDIENTS) | (pattern_mixing(model->ssa, value) == MIXING_STRONG ? HAS_HASH : 0) |
           (pattern_counts_trips(model->ssa, value) ? HAS_SIZES : 0);
}

// The origins, less those of sizes if it is data. An array that holds a cipher's state is data, though a counter is
// stored in it first.
static unsigned origins_at(const ValueFlags *origins, uint32_t v)
{
    unsigned flags = origins->of_value[v];
    bool is_data = (flags & (HAS_DATA | HAS_SIZES)) == HAS_DATA ||
                   (flags & HAS_HASH && ssa_value(origins->model->ssa, v)->kind == VALUE_LOAD);
    return flags & ~(INGREDIENTS | (is_data ? FROM_SIZES | SIZES_MAY_WRAP | WIDE_DIFFERENCE : 0U));
}

static unsigned origin_of_load(const Model *model, const Value *load)
{
    if (type_is_float(load->operation.type)) return FROM_FLOAT_BITS;
    if (value_is_atomic_sum(load) && load->bits == 32) return FROM_SIZES | SIZES_MAY_WRAP | MAY_WRAP;
    return loads_size(model, load) ? FROM_SIZES : 0;
}

static bool reads_unsigned_as_signed(const Model *model, const Value *value)
{
    for (uint32_t i = 0; value->operation.from == TYPE_S32 && i < value->argument_count; i++) {
        const Value *source = ssa_argument(model->ssa, value, i);
        if (source->kind == VALUE_INPUT && source->index >= SPECIAL_INPUTS &&
            model_input(model, source->index)->kind == SOURCE_UNSIGNED &&
            exact_reading(value->operation, i) == READ_SIGNED)
            return true;
    }
    return false;
}

static bool widens_wrap(const ValueFlags *origins, const Value *value)
{
    const Ssa *ssa = origins->model->ssa;
    unsigned first = origins_at(origins, value->arguments[0]);
    uint64_t mask;
    if (value->bits != 64 || value->wraps || first & FROM_FLOAT_BITS) return false;
    if (value_is(value, OP_WIDEN))
        return value->operation.mark == WIDEN_LOW_HALF || first & MAY_WRAP ||
               reads_unsigned_as_signed(origins->model, value);
    // The optimiser narrows and widens again in one step.
    if (value_is_with_constant(ssa, value, OP_AND, &mask)) return may_wrap_itself(ssa, value);
    return value_is(value, OP_SHR) && first & MAY_WRAP;
}

static bool reads_difference_unsigned(const ValueFlags *origins, const Value *value)
{
    for (uint32_t i = 0; i < value->argument_count; i++)
        if (origins_at(origins, value->arguments[i]) & WIDE_DIFFERENCE &&
            exact_reading(value->operation, i) == READ_UNSIGNED)
            return true;
    return false;
}

static bool is_float_of_sizes(const ValueFlags *origins, const Value *value)
{
    static const Op PLAIN_OPS[] = {OP_CONVERT, OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_MIN, OP_MAX, OP_SQRT};
    bool is_plain = false;
    for (size_t i = 0; i < COUNT_OF(PLAIN_OPS); i++) is_plain |= value->operation.op == PLAIN_OPS[i];
    unsigned wanted = type_is_float(value->operation.from) ? FLOAT_OF_SIZES : FROM_SIZES;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *source = ssa_argument(origins->model->ssa, value, i);
        is_plain &= source->kind == VALUE_CONSTANT || value_flags_of(origins, source) & wanted;
    }
    return is_plain && !(value_flags_of(origins, value) & HAS_DATA);
}

static unsigned origin_of_pure(const ValueFlags *origins, const Value *value)
{
    const Ssa *ssa = origins->model->ssa;
    if (type_is_float(value->operation.type))
        return FROM_FLOAT_BITS | (is_float_of_sizes(origins, value) ? FLOAT_OF_SIZES : 0);
    if (type_is_float(value->operation.from)) return 0;
    if (value_is(value, OP_COUNT_ONES) || value_is(value, OP_LEADING_ZEROS)) return FROM_SIZES;
    unsigned any = 0, all = FROM_SIZES;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        any |= origins_at(origins, value->arguments[i]);
        all &= origins_at(origins, value->arguments[i]);
    }
    // A hash of an index is data. A weak one may be an index times a row's width, so it stays observed.
    if (pattern_mixing(ssa, value) == MIXING_STRONG) all = 0;
    unsigned flags = (widens_wrap(origins, value) ? WAS_WIDENED : 0);
    flags |= any & (WAS_WIDENED | FROM_FLOAT_BITS | MAY_WRAP | (all ? FROM_SIZES | SIZES_MAY_WRAP : 0));
    if (all && (any & WIDE_DIFFERENCE || (value->bits == 64 && pattern_subtracts(ssa, value))))
        flags |= reads_difference_unsigned(origins, value) ? SIZES_MAY_WRAP : WIDE_DIFFERENCE;
    if (value_is(value, OP_WIDEN) && value->bits == 64) return flags & ~(unsigned)MAY_WRAP;
    return may_wrap_itself(ssa, value) || reads_unsigned_as_signed(origins->model, value)
               ? flags | MAY_WRAP | (all ? SIZES_MAY_WRAP : 0)
               : flags;
}

static unsigned origin_of(const void *context, const Value *value)
{
    const ValueFlags *origins = context;
    unsigned any = 0;
    if (value->bits <= 1 || value->region != NO_REGION) return 0;
    if (value_merges(value)) {
        for (uint32_t i = 0; i < value->argument_count; i++)
            // In `valid ? x[i] : 0` or `sum = 0; sum += x[i]`, the constant is no size.
            if (!(value_flags_of(origins, value) & HAS_DATA) ||
                ssa_argument(origins->model->ssa, value, i)->kind != VALUE_CONSTANT)
                any |= origins_at(origins, value->arguments[i]);
        return any;
    }
    switch (value->kind) {
    case VALUE_CONSTANT: return FROM_SIZES;
    case VALUE_INPUT:
        return model_input(origins->model, value->index)->kind == SOURCE_FLOAT ? FROM_FLOAT_BITS : FROM_SIZES;
    case VALUE_LOAD: return origin_of_load(origins->model, value);
    case VALUE_PURE: return origin_of_pure(origins, value);
    case VALUE_UNKNOWN:
        return pattern_hides_arithmetic(origins->model->ssa, value) ? origin_of_pure(origins, value) : 0;
    default: return 0;
    }
}

static CommonUse use_given(const Ssa *ssa, CommonUse use, uint32_t predicate, bool holds)
{
    if (use.condition_count < MAX_CONDITIONS && !value_is_leaf(ssa_value(ssa, predicate)))
        use.conditions[use.condition_count++] = (PredicateResult){predicate, holds};
    return use;
}

// Merges a use into those that are known. Returns whether that changed them.
static bool add_use(const Ssa *ssa, CommonUse *known, CommonUse use)
{
    if (!use.is_used) return false;
    CommonUse common = known->is_used ? *known : use;
    while (!ssa_dominates(ssa, common.block, use.block)) common.block = ssa_block(ssa, common.block)->dominator;
    for (uint32_t i = common.condition_count; i-- > 0;) {
        uint32_t k = 0;
        while (k < use.condition_count && (use.conditions[k].predicate != common.conditions[i].predicate ||
                                           use.conditions[k].holds != common.conditions[i].holds))
            k++;
        if (k == use.condition_count) common.conditions[i] = common.conditions[--common.condition_count];
    }
    common.is_kept |= use.is_kept;
    common.is_stored |= use.is_stored;
    bool is_changed = !known->is_used || known->is_kept != common.is_kept || known->is_stored != common.is_stored ||
                      known->block != common.block || known->condition_count != common.condition_count;
    *known = common;
    return is_changed;
}

// A test of floats would bring all that it is computed from into the slice, and the proof has no use for it.
static bool tests_floats(const Ssa *ssa, const Value *test)
{
    while (value_is(test, OP_NOT)) test = ssa_argument(ssa, test, 0);
    return test->kind == VALUE_PURE && type_is_float(test->operation.from);
}

// The use that `user` makes of an argument. `own` is the use that is made of `user`.
static CommonUse use_by(const Ssa *ssa, const Value *user, uint32_t argument, CommonUse own)
{
    CommonUse here = {.is_used = true, .is_kept = true, .is_stored = user->kind == VALUE_STORE, .block = user->block};
    if (user->kind == VALUE_STORE)
        return argument ? use_given(ssa, here, ssa_argument(ssa, user, 0)->arguments[1], true) : (CommonUse){0};
    if (user->kind == VALUE_OBSERVED) return argument ? (CommonUse){0} : use_given(ssa, here, user->arguments[1], true);
    if (user->kind == VALUE_UNKNOWN) return here;
    if (!own.is_used || user->kind == VALUE_ACCESS || user->kind == VALUE_LOAD) return (CommonUse){0};
    if (user->kind == VALUE_PURE && type_is_float(user->operation.type)) own.is_kept = true;
    if (value_is(user, OP_COMPARE)) own.is_kept = false;
    own.is_stored &= pattern_keeps_bits(user) && !value_is(user, OP_SHL) && ssa_argument(ssa, user, argument)->bits > 1;
    here.is_kept = own.is_kept;
    here.is_stored = own.is_stored;
    if (user->kind == VALUE_SHUFFLE) return here;
    if (user->kind == VALUE_PHI) {
        here.block = ssa_block(ssa, user->block)->predecessors.items[argument];
        const Block *from = ssa_block(ssa, here.block);
        bool is_tested = from->ending == END_BRANCH && !tests_floats(ssa, ssa_value(ssa, from->condition));
        return is_tested ? use_given(ssa, here, from->condition, from->successors[0] == user->block) : here;
    }
    bool is_chosen = value_is(user, OP_SELECT) && argument < 2 && !tests_floats(ssa, ssa_argument(ssa, user, 2));
    return is_chosen ? use_given(ssa, own, user->arguments[2], argument == 0) : own;
}

// Uses in addresses are left out: the slice has those anyway.
static const CommonUse *find_uses(const Ssa *ssa)
{
    CommonUse *uses = ARENA_NEW(ssa->scratch, CommonUse, ssa->values.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH)
            add_use(ssa, &uses[ssa_block(ssa, b)->condition], (CommonUse){.is_used = true, .block = b});
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;) {
            const Value *user = ssa_value(ssa, v);
            for (uint32_t i = 0; i < user->argument_count; i++)
                if (user->arguments[i] >= ssa->first_computed &&
                    add_use(ssa, &uses[user->arguments[i]], use_by(ssa, user, i, uses[v])))
                    changed |= user->arguments[i] >= v;
        }
    }
    return uses;
}

static uint32_t add_pure(Ssa *ssa, const Value *like, Operation operation, uint32_t a, uint32_t b)
{
    uint32_t added = ssa_add_pure(ssa, like, operation, (uint32_t[]){a, b});
    ssa_value(ssa, added)->region = NO_REGION;
    return added;
}

static void observe(Ssa *ssa, uint32_t v, CommonUse use, Observer observer)
{
    Value like = *ssa_value(ssa, v);
    like.block = use.block;
    uint32_t all = NO_INDEX;
    for (uint32_t i = 0; i < use.condition_count; i++) {
        uint32_t one = use.conditions[i].predicate;
        if (!use.conditions[i].holds) one = add_pure(ssa, &like, plain_operation(OP_NOT, TYPE_PRED), one, 0);
        all = i ? add_pure(ssa, &like, plain_operation(OP_AND, TYPE_PRED), all, one) : one;
    }
    if (all == NO_INDEX) all = ssa_add_constant(ssa, 1, 1);
    ssa_add(ssa,
            (Value){.kind = VALUE_OBSERVED,
                    .block = use.block,
                    .index = NO_INDEX,
                    .region = NO_REGION,
                    .argument_count = 2,
                    .constant = observer,
                    .instruction = like.instruction,
                    .shown_at = like.shown_at},
            (uint32_t[]){v, all});
}

// A store or an atomic takes a narrow value as a number of its type, so this observes it widened from that type. With
// an unknown sign it is observed both ways: it is wrong if it fits neither, and right if it fits both.
static void observe_as_number(Ssa *ssa, Value consumer, uint32_t v, CommonUse use, SourceKind kind, Observer observer)
{
    unsigned bits = ssa_value(ssa, v)->bits;
    if (bits == 64) {
        observe(ssa, v, use, observer);
        return;
    }
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        if (kind == (is_signed ? SOURCE_UNSIGNED : SOURCE_SIGNED)) continue;
        Operation reading =
            converting_operation(OP_CONVERT, integer_type(64, is_signed), integer_type(bits, is_signed));
        uint32_t number = add_pure(ssa, &consumer, reading, v, 0);
        if (is_signed && kind != SOURCE_SIGNED) ssa_value(ssa, number)->ambiguity = AMBIGUOUS_SIGN;
        observe(ssa, number, use, observer);
    }
}

// A bit for each kind of integer of this size within a type.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static unsigned kinds_within(const SourceType *type, unsigned bytes, int depth)
{
    unsigned kinds = 0;
    if (!depth) return 1U << SOURCE_UNKNOWN;
    if (type->kind == SOURCE_ARRAY) return kinds_within(type->target, bytes, depth - 1);
    if (type->kind != SOURCE_STRUCT)
        return type->bytes == bytes && (type->kind == SOURCE_SIGNED || type->kind == SOURCE_UNSIGNED) ? 1U << type->kind
                                                                                                      : 0;
    for (uint32_t i = 0; i < type->member_count; i++) kinds |= kinds_within(type->members[i].type, bytes, depth - 1);
    return kinds;
}

static SourceKind kind_stored(const Model *model, const Value *store)
{
    enum { DEEPEST_TYPE = 4 };
    const Region *region = model_region_of(model, ssa_argument(model->ssa, store, 0));
    // A pointer to bytes has often been cast, so its sign says nothing. A byte need only fit as signed or as unsigned.
    if (store->bits == 8) return SOURCE_UNSIGNED;
    unsigned kinds = region && region->type ? kinds_within(region->type, store->bits / 8U, DEEPEST_TYPE) : 0;
    return kinds == 1U << SOURCE_SIGNED     ? SOURCE_SIGNED
           : kinds == 1U << SOURCE_UNSIGNED ? SOURCE_UNSIGNED
                                            : SOURCE_UNKNOWN;
}

// The test of `for (k = 0; k < 6; k++)`. The maths library has such loops behind tests of its argument.
static bool counts_between_constants(const Ssa *ssa, const Value *test)
{
    const Value *counter = ssa_argument(ssa, test, 0);
    uint64_t constant;
    if (!value_is_with_constant(ssa, test, OP_COMPARE, &constant) || counter->bits < 32 || constant > UINT16_MAX)
        return false;
    if (value_is(counter, OP_ADD)) counter = ssa_argument(ssa, counter, 0);
    if (!ssa_is_loop_phi(ssa, counter) || ssa_block(ssa, test->block)->loop != counter->block) return false;
    for (uint32_t i = 0; i < counter->argument_count; i++) {
        const Value *source = ssa_argument(ssa, counter, i);
        bool steps = value_is_with_constant(ssa, source, OP_ADD, &constant) && constant == 1 &&
                     ssa_argument(ssa, source, 0) == counter;
        if (!steps && (source->kind != VALUE_CONSTANT || source->constant > UINT16_MAX)) return false;
    }
    const Block *block = ssa_block(ssa, test->block);
    return block->ending == END_BRANCH &&
           ssa_in_loop(ssa, block->successors[0], block->loop) != ssa_in_loop(ssa, block->successors[1], block->loop);
}

static bool has_wrapping_sizes(const ValueFlags *origins, uint32_t v)
{
    return (origins_at(origins, v) & (SIZES_MAY_WRAP | FROM_FLOAT_BITS)) == SIZES_MAY_WRAP;
}

// Whether a wrap on the way to this operation makes its result a wrong value. One that is only compared is wrong
// where the comparison is.
static bool shows_wrap(const ValueFlags *origins, const Value *value, CommonUse use)
{
    unsigned first = origins_at(origins, value->arguments[0]);
    // A float that becomes a byte or a short is an audio sample or a colour, not an index.
    if (value_converts_float(value)) return use.is_stored && first & FLOAT_OF_SIZES && value->bits >= 32;
    if (!use.is_used || value->wraps || !type_is_integer(value->operation.from) || first & FROM_FLOAT_BITS)
        return false;
    if (value_is(value, OP_COMPARE))
        return ((first | origins_at(origins, value->arguments[1])) & WAS_WIDENED ||
                reads_unsigned_as_signed(origins->model, value) || reads_difference_unsigned(origins, value) ||
                has_wrapping_sizes(origins, value->arguments[0]) || has_wrapping_sizes(origins, value->arguments[1])) &&
               !counts_between_constants(origins->model->ssa, value);
    if (value->operation.op == OP_CONVERT) return first & SIZES_MAY_WRAP || reads_difference_unsigned(origins, value);
    return use.is_kept && widens_wrap(origins, value);
}

static bool takes_upper_half_in(const Ssa *ssa, uint32_t region)
{
    for (const Value *value = ssa_value(ssa, ssa->first_computed); value < ssa_value(ssa, ssa->values.count); value++)
        if ((value_is(value, OP_SHR) || value_is(value, OP_UNPACK)) && ssa_argument(ssa, value, 0)->region == region)
            return true;
    return false;
}

// Whether it is a global pointer's low half, with its upper half taken nowhere. A shared pointer does fit 32 bits.
static bool is_half_of_pointer(const Model *model, const Value *value)
{
    const Region *region = model_region_of(model, value);
    const Value *truncation = value;
    while (value_is(truncation, OP_ADD))
        truncation = ssa_argument(model->ssa, truncation, ssa_argument(model->ssa, truncation, 0)->region == NO_REGION);
    return value->bits == 32 && region && region_is_global(region->kind) && value_is(truncation, OP_NARROW) &&
           !takes_upper_half_in(model->ssa, value->region);
}

// Other threads load it, so it is far easier to show wrong here than where it is used.
static bool narrows_into_shared(const Model *model, const Value *store)
{
    const Value *stored = ssa_argument(model->ssa, store, 1);
    return value_is(stored, OP_NARROW) && !stored->wraps &&
           model_access_kind(model, ssa_argument(model->ssa, store, 0)) == REGION_SHARED;
}

// `v` is a store, or a VALUE_OBSERVED that stands for an instruction's operand, which this replaces.
static void observe_operand(Model *model, const ValueFlags *origins, uint32_t v)
{
    Ssa *ssa = model->ssa;
    Value consumer = *ssa_value(ssa, v);
    bool is_store = consumer.kind == VALUE_STORE, is_coordinate = !is_store && consumer.constant == OBSERVER_COORDINATE;
    uint32_t operand = consumer.arguments[is_store];
    CommonUse use = use_by(ssa, &consumer, is_store, (CommonUse){0});
    if (!is_store) ssa_value(ssa, v)->kind = VALUE_REMOVED;
    if (!is_store && consumer.constant == OBSERVER_USE) return;
    bool may_wrap = has_wrapping_sizes(origins, operand) || is_half_of_pointer(model, ssa_value(ssa, operand));
    bool is_private = is_store && element_is_private(model, &consumer);
    if (!is_coordinate && (!may_wrap || (is_private && !narrows_into_shared(model, &consumer)))) return;
    // The load that reads it back decides its sign, so here it need only fit the width.
    if (is_private) {
        observe_as_number(ssa, consumer, operand, use, SOURCE_UNSIGNED, OBSERVER_RESULT);
        return;
    }
    SourceKind kind = is_store                                                   ? kind_stored(model, &consumer)
                      : is_coordinate || type_is_signed(consumer.operation.type) ? SOURCE_SIGNED
                                                                                 : SOURCE_UNKNOWN;
    observe_as_number(ssa, consumer, operand, use, kind, is_coordinate ? OBSERVER_COORDINATE : OBSERVER_RESULT);
}

// Gives each value that must be right a VALUE_OBSERVED at the place where it is used, so that the slice can leave out
// the floats and the data that lie between it and the store.
void model_observe_values(Model *model)
{
    Ssa *ssa = model->ssa;
    ValueFlags origins = value_flags_create(model);
    value_flags_forward(&origins, ingredients_of, &origins, INGREDIENTS);
    value_flags_forward(&origins, origin_of, &origins, FROM_SIZES | SIZES_MAY_WRAP | MAY_WRAP);
    const CommonUse *uses = find_uses(ssa);
    for (uint32_t v = ssa->first_computed, count = ssa->values.count; v < count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_STORE || value->kind == VALUE_OBSERVED)
            observe_operand(model, &origins, v);
        else if (value->kind == VALUE_PURE && shows_wrap(&origins, value, uses[v]))
            observe(ssa, v, uses[v], OBSERVER_RESULT);
    }
    ssa_tidy(ssa);
}
