// Tells what each input stands for, from its place in a tensor, its name, or what the host does with it.
// A role only steers the search and grades its result, so a wrong one costs a level and never makes a false witness.
#include <strings.h>

#include "host/search/space.h"
#include "target/limits.h"

#define POWER(exponent) ((Wide)1 << (exponent))

enum { USUAL_RANK = 2, HEAD_WIDTH = 128, USUAL_EXPONENT = 10, LONGEST_WORD = 15 };

// docs/rules.md has this table.
SizeBounds role_bounds(SizeRole role)
{
    static const SizeBounds BOUNDS[] = {
        [ROLE_NONE] = {1, -POWER(64), {POWER(64), POWER(64), POWER(64)}},
        [ROLE_SMALL] = {32, 1, {512, POWER(11), POWER(40)}},
        [ROLE_WIDTH] = {4096, 32, {POWER(18), POWER(20), POWER(40)}},
        [ROLE_TRIP] = {0, 0, {POWER(20), POWER(24), POWER(40)}},
        [ROLE_MIDDLE] = {32, 1, {POWER(17), POWER(24), POWER(40)}},
        [ROLE_SIDE] = {32, 1, {POWER(20), POWER(29), POWER(40)}},
        [ROLE_BATCH] = {32, 1, {POWER(20), POWER(29), POWER(40)}},
        [ROLE_ROWS] = {32, 1, {POWER(25), POWER(29), POWER(40)}},
        [ROLE_COUNT] = {4096, 1, {POWER(40), POWER(42), POWER(48)}},
    };
    return BOUNDS[role];
}

Wide variable_most(const HostVariable *variable, HostRealism realism)
{
    const HostInput *input = variable->input;
    Wide most = role_bounds(variable->role).most[realism];
    // Whoever gave a parameter 64 bits may have meant them, unless it is one side of a shape or a model's width.
    bool is_outer = variable->role >= ROLE_SIDE || (variable->role == ROLE_WIDTH && strcasestr(input->name, "stride"));
    bool is_wide =
        input->kind == HOST_ARGUMENT && input->range.high > UINT32_MAX && !string_ends_with(input->name, "]");
    if (realism == HOST_ODD && is_outer && is_wide) most = wide_max(most, POWER(33));
    return wide_min(most, variable->most);
}

// The first row with a word of the name decides, so `hidden_size` is a width and `head_dim` is small.
static const struct {
    SizeRole role;
    const char *words;
} NAMED_ROLES[] = {
    {ROLE_NONE,
     " type dtype blck mode kind seed hash salt magic mask flags rng philox subsequence device stream handle "},
    {ROLE_WIDTH, " stride strides pitch ld lda ldb ldc ldd nb "},
    {ROLE_SMALL, " head heads nh hs expert experts topk top group groups layer layers l block threads tpb tile warp "
                 "warps sm sms kernel kh kw ksize window filter pad padding dilation radius rank ranks world bits axis "
                 "splits processes rot page align alignment params "},
    {ROLE_WIDTH, " hidden dim dims d col cols ncols column columns width channel channels c oc feature features embd "
                 "embed vocab v vp classes bins buckets inner intermediate "},
    {ROLE_ROWS, " row rows nrows token tokens m "},
    {ROLE_BATCH, " batch batches b seq seqs seqlen t "},
    {ROLE_SIDE, " height depth index idx id pos step steps iter iters iterations repeats "},
    {ROLE_COUNT,
     " count numel nelements elements elems nnz bytes nbytes total size len length items parameters offset "},
};

// Words end at what is no letter, and where a capital follows a small letter.
static const char *next_word(const char *name, char *word)
{
    size_t length = 0;
    while (*name && !isalpha((unsigned char)*name)) name++;
    word[length++] = ' ';
    for (; isalpha((unsigned char)*name); name++) {
        if (length > 1 && isupper((unsigned char)*name) && islower((unsigned char)name[-1])) break;
        if (length <= LONGEST_WORD) word[length++] = (char)tolower((unsigned char)*name);
    }
    word[length] = ' ', word[length + 1] = '\0';
    return name;
}

// "rows" of "p->shape.rows", and "count_of" of "count_of(x)".
static const char *own_name(Arena *arena, const char *name)
{
    size_t end = string_ends_with(name, ")") ? strcspn(name, "(") : strlen(name), start = end;
    while (start && !strchr(".>:", name[start - 1])) start--;
    return arena_text(arena, name + start, end - start);
}

static bool find_named_role(Arena *arena, const char *name, SizeRole *role)
{
    name = own_name(arena, name);
    for (size_t row = 0; row < COUNT_OF(NAMED_ROLES); row++)
        for (const char *at = name; *at;) {
            char word[LONGEST_WORD + 3];
            at = next_word(at, word);
            if (strstr(NAMED_ROLES[row].words, word)) return *role = NAMED_ROLES[row].role, true;
        }
    return false;
}

// Of a tensor class that has no model: `x.ndim`, or `x.sizes_.size()`.
static bool is_rank(Arena *arena, const char *name)
{
    bool is_length = string_ends_with(name, ".size()");
    char word[LONGEST_WORD + 3];
    next_word(own_name(arena, is_length ? arena_text(arena, name, strlen(name) - strlen(".size()")) : name), word);
    return strstr(is_length ? " sizes shape dims strides extents " : " ndim ndims ", word);
}

static bool is_scalar(const HostSpace *space, const HostVariable *variable)
{
    TermType type = space->nodes[variable->position].node->type;
    HostInputKind kind = variable->input->kind;
    return (kind == HOST_ARGUMENT || kind == HOST_RESULT) && !type.is_float && type.bits > 8;
}

static void set_role(HostVariable *variable, SizeRole role, Wide start)
{
    variable->role = role;
    variable->most = variable->input->range.high;
    variable->start = wide_min(wide_max(start, variable->input->range.low), variable->input->range.high);
}

// As a list of points has, where the host demands three columns.
static bool has_short_rows(const HostSpace *space, const HostTensor *tensor, const HostVariable *rows, Wide rank)
{
    uint32_t last = space->nodes[slice_position(&space->slice, tensor->sides[rank - 1])].variable;
    return last != NO_INDEX && space->variables.items[last].is_asked &&
           space_value(space, tensor->elements)->exact <
               space->terms[rows->position].exact * role_bounds(ROLE_WIDTH).least;
}

// A tensor whose rank is in its type, as ggml's is, pads its shape with ones in front.
static void assign_side(const HostSpace *space, HostVariable *variable)
{
    const HostTensor *tensor = &space->code->tensors.items[variable->input->tensor];
    Wide rank = wide_min(space_value(space, tensor->rank)->machine, MAX_TENSOR_RANK), axis = 0;
    while (axis < MAX_TENSOR_RANK && tensor->sides[axis] != variable->input->term) axis++;
    Wide rows = term_node(&space->code->terms, tensor->rank)->is_constant && rank > 3 ? rank - 2 : 0;
    if (axis >= rank || !variable->is_asked)
        set_role(variable, ROLE_NONE, 1);
    else if (rank == 1 || (axis == rows && has_short_rows(space, tensor, variable, rank)))
        set_role(variable, ROLE_COUNT, role_bounds(ROLE_COUNT).start);
    else if (axis == rank - 1)
        set_role(variable, ROLE_WIDTH, axis == rows + 1 ? role_bounds(ROLE_WIDTH).start : HEAD_WIDTH);
    else if (axis == rows)
        set_role(variable, ROLE_ROWS, role_bounds(ROLE_ROWS).start);
    else
        set_role(variable, ROLE_MIDDLE, axis < rows ? 1 : role_bounds(ROLE_MIDDLE).start);
}

// Returns false for a scalar whose name says nothing, which is a side for now.
static bool assign_role(const HostSpace *space, HostVariable *variable)
{
    const HostInput *input = variable->input;
    SizeRole role = ROLE_SIDE;
    bool is_known = true;
    if (input->kind == HOST_SIDE) return assign_side(space, variable), true;
    if (input->kind == HOST_TRIP)
        role = ROLE_TRIP;
    else if (input->kind == HOST_RANK || (is_scalar(space, variable) && is_rank(space->arena, input->name)))
        return set_role(variable, ROLE_NONE, USUAL_RANK), true;
    else if (!is_scalar(space, variable))
        return set_role(variable, ROLE_NONE, input->usual), true;
    else if (input->kind == HOST_RESULT && space->nodes[variable->position].node->type.bits < 64)
        role = ROLE_SMALL;
    else
        is_known = find_named_role(space->arena, input->name, &role);
    // One of an array of sizes is a side, and what has no name in the entry's terms may be anything.
    bool is_no_count = string_ends_with(input->name, "]") || strstr(input->name, "...");
    if (is_no_count && (role == ROLE_COUNT || !is_known)) role = ROLE_SIDE, is_known = true;
    set_role(variable, role, role_bounds(role).start);
    return is_known;
}

// The sizes that a term is made of.
typedef struct {
    uint64_t variables; // a bit for each, shared among those that are 64 apart
    uint32_t roles;     // likewise
    bool has_scalar, has_square;
} Factors;

static Factors *find_factors(const HostSpace *space)
{
    Factors *all = ARENA_NEW(space->arena, Factors, space->slice.order.count);
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const SpaceNode *node = &space->nodes[i];
        const HostVariable *variable = node->variable == NO_INDEX ? NULL : &space->variables.items[node->variable];
        if (variable && variable->role != ROLE_NONE)
            all[i] = (Factors){UINT64_C(1) << node->variable % 64, 1U << variable->role,
                               .has_scalar = is_scalar(space, variable)};
        for (uint32_t k = node->node->op == TERM_SELECT; k < node->operand_count; k++) {
            const Factors *part = &all[node->operands[k]];
            all[i].has_square |=
                part->has_square || (node->node->op == TERM_MULTIPLY && all[i].variables & part->variables);
            all[i].variables |= part->variables;
            all[i].roles |= part->roles;
            all[i].has_scalar |= part->has_scalar;
        }
    }
    return all;
}

// Returns marks for what is multiplied by another size, or by a warp's threads as rows are.
static bool *find_products(HostSpace *space)
{
    const uint32_t of_rows = 1U << ROLE_BATCH | 1U << ROLE_ROWS, of_heads = of_rows | 1U << ROLE_SMALL;
    const Factors *factors = find_factors(space);
    bool *is_factor = ARENA_NEW(space->arena, bool, space->slice.order.count);
    space->products.count = 0;
    space->multiplies_width = false;
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const SpaceNode *node = &space->nodes[i];
        if (node->node->op != TERM_MULTIPLY || node->node->type.is_float || !factors[i].has_scalar) continue;
        is_factor[i] = space->nodes[node->operands[1]].node->value == WARP_THREADS;
        if (!factors[node->operands[0]].roles || !factors[node->operands[1]].roles) continue;
        is_factor[i] = true;
        space->multiplies_width |= factors[i].roles & 1U << ROLE_WIDTH;
        SizeProduct product = {i, COUNTS_ELEMENTS};
        if (!factors[i].has_square && !(factors[i].roles & ~of_heads) && factors[i].roles & 1U << ROLE_BATCH)
            product.unit = factors[i].roles & ~of_rows ? COUNTS_HEADS : COUNTS_ROWS;
        LIST_PUSH(space->arena, space->products, product);
    }
    space_mark_sources(space, is_factor, false);
    return is_factor;
}

// The one large size among the marked, or NULL.
static const HostVariable *sole_size(const HostSpace *space, const bool *marks)
{
    const HostVariable *found = NULL;
    FOR_EACH (variable, space->variables) {
        if (!marks[variable->position] || variable->role <= ROLE_SMALL || variable->role == ROLE_TRIP) continue;
        if (found) return NULL;
        found = variable;
    }
    return found;
}

// The size that the grid covers or, if that has none, the only one that the call gets.
static const HostVariable *covered_size(const HostSpace *space)
{
    bool *marks = ARENA_NEW(space->arena, bool, space->slice.order.count);
    for (uint32_t i = 0; i < space->values.count; i++)
        if (space->call->values.items[i].use == USE_GRID) marks[space->values.items[i]] = true;
    space_mark_sources(space, marks, false);
    const HostVariable *covered = sole_size(space, marks);
    if (covered) return covered;
    FOR_EACH (value, space->values)
        if (*value != NO_INDEX) marks[*value] = true;
    space_mark_sources(space, marks, false);
    return sole_size(space, marks);
}

// Whether a scalar whose name says nothing counts elements, given that no other size multiplies it.
static bool is_flat_count(const HostSpace *space, const HostVariable *variable, const HostVariable *covered)
{
    if (variable == covered || space->call->kind == CALL_ALLOCATION || space->call->kind == CALL_COPY) return true;
    // `n` does, but not beside the `m` of a matrix.
    FOR_EACH (other, space->variables)
        if (!strcasecmp(own_name(space->arena, other->input->name), "m")) return false;
    return !strcasecmp(own_name(space->arena, variable->input->name), "n");
}

// As in `1 << qubits`.
static void assign_exponents(HostSpace *space)
{
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const SpaceNode *shift = &space->nodes[i], *count = &space->nodes[shift->operands[1]];
        if (shift->node->op != TERM_SHIFT_LEFT) continue;
        while (count->node->op == TERM_CAST) count = &space->nodes[count->operands[0]];
        if (count->variable == NO_INDEX || !is_scalar(space, &space->variables.items[count->variable])) continue;
        HostVariable *variable = &space->variables.items[count->variable];
        set_role(variable, ROLE_SMALL, USUAL_EXPONENT);
        variable->most = wide_min(variable->most, shift->node->type.bits - 1);
    }
}

void space_assign_roles(HostSpace *space)
{
    bool *is_unnamed = ARENA_NEW(space->arena, bool, space->slice.order.count);
    FOR_EACH (variable, space->variables) is_unnamed[variable->position] = !assign_role(space, variable);
    const bool *is_factor = find_products(space);
    const HostVariable *covered = covered_size(space);
    bool has_width = false;
    FOR_EACH (variable, space->variables) has_width |= variable->role == ROLE_WIDTH;
    FOR_EACH (variable, space->variables) {
        bool is_multiplied = is_factor[variable->position];
        if (is_unnamed[variable->position] && !is_multiplied && is_flat_count(space, variable, covered))
            set_role(variable, ROLE_COUNT, role_bounds(ROLE_COUNT).start);
        // `len` in `batch * len`, or a `count` beside a width, need not count all elements.
        bool may_count_rows = has_width && variable != covered && variable->input->kind != HOST_RESULT;
        if (variable->role == ROLE_COUNT && is_scalar(space, variable) && (is_multiplied || may_count_rows))
            set_role(variable, ROLE_ROWS, role_bounds(ROLE_ROWS).start);
    }
    assign_exponents(space);
}
