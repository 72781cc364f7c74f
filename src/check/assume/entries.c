// Finds the inputs that a name such as `row[]`, `items[].count` or `view.index[]` stands for. A buffer may have
// several, one for each field of its records that the kernel reads.
#include "base/strings.h"
#include "check/assume/assume.h"
#include "check/assume/names.h"

enum { MAX_FILLED_RECORD_BYTES = 4096 };

typedef enum { MATCHES_NONE, MATCHES_ALL, MATCHES_PARTLY } Match;

// The offsets in a region's type at which an input lies: first + k * step, below `end`.
typedef struct {
    uint64_t first, step, end;
} Places;

static Places places_of(const Region *region, const Input *input)
{
    if (region->kind == REGION_PARAMETER)
        return input->count ? (Places){input->offset, input->stride, input->offset + input->count * input->stride}
                            : (Places){input->offset, 1, input->offset + 1};
    uint64_t step = (uint64_t)wide_gcd(region->record_bytes, region->type->bytes);
    return (Places){input->offset % step, step, region->type->bytes};
}

// Whether the path names the input at each place where it lies. `rest` gets what is left of the path, such as the `[]`
// of `view.index[]` for the pointer `view.index`.
static Match match_typed(Arena *arena, const Region *region, const Input *input, const char *path, const char **rest)
{
    Places places = places_of(region, input);
    bool any = false, all = true;
    for (uint64_t place = places.first; place < places.end; place += places.step)
        for (uint64_t byte = place; byte < place + input->bytes; byte++) {
            SourceScalar scalar;
            const char *left = source_scalar_at(arena, region->type, byte % region->type->bytes, &scalar)
                                   ? path_match(path, scalar.path)
                                   : NULL;
            any |= left != NULL;
            all &= left && input->type && scalar.offset == place && scalar.type->bytes == input->bytes;
            if (left) *rest = left;
        }
    return all && any ? MATCHES_ALL : any ? MATCHES_PARTLY : MATCHES_NONE;
}

// The entries of a `void *` are whatever the kernel loads from it, if that is of one width.
static Match match_untyped(const Model *model, const Region *region, const Input *input, const char *path,
                           const char **rest)
{
    *rest = path;
    bool is_alike = input->bytes == model_input(model, region->inputs.items[0])->bytes;
    return is_alike && (*path ? input->kind == SOURCE_POINTER : input_is_integer(input)) ? MATCHES_ALL : MATCHES_PARTLY;
}

// A witness fills in all of a buffer, so entries that reach no address still need a value that the assumption allows.
static void add_unread_entries(Model *model, uint32_t r, const char *path, IndexList *inputs)
{
    Region *region = &model->regions.items[r];
    if (region->kind != REGION_BUFFER || !region->type || region->type->bytes > MAX_FILLED_RECORD_BYTES) return;
    if (!region->inputs.count) region->record_bytes = region->type->bytes;
    for (uint64_t offset = 0; region->record_bytes == region->type->bytes && offset < region->record_bytes; offset++) {
        SourceScalar scalar;
        const char *rest = source_scalar_at(model->ssa->arena, region->type, offset, &scalar) && scalar.offset == offset
                               ? path_match(path, scalar.path)
                               : NULL;
        if (!rest || *rest || scalar.type->bytes > sizeof(uint64_t)) continue;
        uint32_t added = model_add_input(model, r, offset, (uint32_t)scalar.type->bytes, &scalar);
        model_input(model, added)->is_loaded = true;
        LIST_PUSH(model->ssa->arena, *inputs, added);
    }
}

// A store through a pointer that was not traced to one buffer may go to any that is not declared const.
static bool may_be_written_unseen(const Model *model, const Region *region)
{
    if (region->kind != REGION_BUFFER || (region->type && string_after(region->type->spelling, "const "))) return false;
    for (uint32_t v = 0; v < model->ssa->values.count; v++) {
        const Value *access = ssa_value(model->ssa, v);
        if (access->kind == VALUE_ACCESS && access->operation.op != OP_LOAD && access->region >= MANY_REGIONS &&
            region_is_global(model_access_kind(model, access)))
            return true;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): each call takes a "[]" off the path
bool entries_find(Model *model, uint32_t r, const char *path, IndexList *inputs, Error *error)
{
    Region *region = &model->regions.items[r];
    bool is_typed = region->type && region->type->kind != SOURCE_UNKNOWN && region->type->bytes, is_read = false;
    for (uint32_t i = 0; i < region->inputs.count; i++) {
        const Input *input = model_input(model, region->inputs.items[i]);
        const char *rest = "";
        Match match = is_typed ? match_typed(model->ssa->scratch, region, input, path, &rest)
                               : match_untyped(model, region, input, path, &rest);
        if (match == MATCHES_NONE || (region->kind == REGION_PARAMETER && *rest && input->pointee == NO_INDEX))
            continue;
        if (match == MATCHES_PARTLY)
            return error_set(error, "the kernel reads '%s' in other pieces than those that the assumption speaks of",
                             region->name);
        is_read = true;
        if (!*rest)
            LIST_PUSH(model->ssa->arena, *inputs, region->inputs.items[i]);
        else if (input->pointee != NO_INDEX && string_after(rest, "[]") &&
                 !entries_find(model, input->pointee, rest + strlen("[]"), inputs, error))
            return false;
    }
    if (!is_read) add_unread_entries(model, r, path, inputs);
    region->is_written |= may_be_written_unseen(model, region);
    return true;
}
