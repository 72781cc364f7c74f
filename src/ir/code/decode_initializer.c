// Gives a variable its first contents.
#include "ir/code/decoder.h"

#define MAX_INITIALIZED_BYTES UINT64_C(0x10000000)

typedef struct {
    uint64_t start, bytes;
} Row;

typedef struct {
    Decoder *decoder;
    const PtxVariable *declaration;
    Type type;
    uint8_t *bytes;
    uint64_t offset;
    LIST(Row) rows; // one for each open brace
} Filler;

static uint64_t address_of(Decoder *decoder, const PtxInitial *initial)
{
    Bound bound = decoder_look_up(decoder, initial->value.name);
    if (bound.kind == BOUND_FUNCTION) return decoder_function_address(decoder, bound.index);
    if (bound.kind != BOUND_VARIABLE) decoder_fail(decoder, "'%.200s' is not declared", initial->value.name);
    const Variable *variable = &decoder->variables.items[bound.index];
    uint64_t window = initial->is_generic && variable->space == SPACE_SHARED ? SHARED_WINDOW : 0;
    return window + variable->address + initial->value.value;
}

static void fill_value(Filler *filler, const PtxInitial *initial)
{
    const PtxVariable *declaration = filler->declaration;
    uint64_t value = initial->value.kind == PTX_NAME
                         ? address_of(filler->decoder, initial)
                         : decoder_constant_bits(&initial->value, initial->mask ? TYPE_B64 : filler->type);
    if (initial->mask) value = (value & initial->mask) >> __builtin_ctzll(initial->mask);
    if (filler->offset + declaration->type_bytes > declaration->bytes)
        decoder_fail(filler->decoder, "'%.200s' has more values than room", declaration->name);
    memcpy(filler->bytes + filler->offset, &value, declaration->type_bytes < 8 ? declaration->type_bytes : 8);
    filler->offset += declaration->type_bytes;
}

// An inner brace holds one element of the dimension around it, and whatever it leaves out is zero.
static void open_row(Filler *filler)
{
    const PtxVariable *declaration = filler->declaration;
    uint32_t depth = filler->rows.count;
    if (depth > declaration->dimensions.count)
        decoder_fail(filler->decoder, "'%.200s' has more braces than dimensions", declaration->name);
    uint64_t bytes = (uint64_t)declaration->type_bytes * declaration->lanes;
    for (uint32_t i = depth; i < declaration->dimensions.count; i++) bytes *= declaration->dimensions.items[i];
    LIST_PUSH(filler->decoder->arena, filler->rows, (Row){filler->offset, bytes});
}

static void fill(void *context, const PtxInitial *initial)
{
    Filler *filler = context;
    if (initial->brace == '{') {
        open_row(filler);
    } else if (initial->brace == '}') {
        Row row = filler->rows.items[--filler->rows.count];
        filler->offset = row.start + row.bytes;
    } else if (!initial->field) {
        fill_value(filler, initial);
    }
}

void decoder_initialize(Decoder *decoder, uint32_t variable, const PtxVariable *declaration)
{
    decoder->common.ptx_line = declaration->line;
    if (declaration->bytes > MAX_INITIALIZED_BYTES)
        decoder_fail(decoder, "'%.200s' is initialized and over %u MiB", declaration->name,
                     (unsigned)(MAX_INITIALIZED_BYTES >> 20));
    Filler filler = {.decoder = decoder, .declaration = declaration, .type = decoder->variables.items[variable].type};
    filler.bytes = arena_allocate(decoder->arena, declaration->bytes, 1);
    if (!ptx_walk_initializer(decoder->arena, decoder->module, declaration, fill, &filler, decoder->error))
        longjmp(decoder->failure, 1);
    decoder->variables.items[variable].initializer = filler.bytes;
}
