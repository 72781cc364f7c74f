// The matrix instructions of one warp: ldmatrix, stmatrix, movmatrix, mma and wmma.
#include <stdlib.h>

#include "ir/code/decoder.h"
#include "ir/code/forms.h"

enum { TILE_ROWS = 8, LANES_IN_A_ROW = 4, MOST_ROWS = 32, MOST_COLUMNS = 256, MOST_REGISTERS = 32 };

#define ELEMENTS "f16 bf16 tf32 f32 f64 e4m3 e5m2 s32 s8 u8 s4 u4 b1"

typedef struct {
    uint16_t m, n, k;
    Fragment elements[4]; // only their types, in the mnemonic's order
    unsigned element_count;
} Description;

static bool read_element(const char *word, Fragment *element)
{
    Type type = type_spelt(word);
    bool is_nibble = string_equals(word, "s4") || string_equals(word, "u4");
    if (!type && !is_nibble && !string_equals(word, "b1")) return false;
    element->type = (uint8_t)(type ? type : integer_type(8, *word == 's'));
    element->element_bits = (uint8_t)(type ? type_bits(type) : is_nibble ? 4 : 1);
    return true;
}

static uint16_t read_side(const char **at, char letter)
{
    char *end;
    if (**at != letter) return 0;
    unsigned long side = strtoul(*at + 1, &end, 10);
    *at = end;
    return side <= MOST_COLUMNS ? (uint16_t)side : 0;
}

static Description describe(const Decoder *decoder)
{
    Description description = {0};
    StringList words = string_split(decoder->arena, decoder->statement->mnemonic, ".");
    for (uint32_t i = 0; i < words.count; i++) {
        const char *at = words.items[i];
        if (description.element_count < COUNT_OF(description.elements))
            description.element_count += read_element(at, &description.elements[description.element_count]);
        if (description.m || !(description.m = read_side(&at, 'm'))) continue;
        description.n = read_side(&at, 'n');
        description.k = read_side(&at, 'k');
    }
    return description;
}

static Fragment fragment(Fragment element, uint16_t rows, uint16_t columns, bool accumulates)
{
    element.rows = rows;
    element.columns = columns;
    element.run = (uint8_t)(accumulates ? 2 : element.element_bits < 32 ? 32 / element.element_bits : 1);
    return element;
}

// Returns false unless the registers can hold the fragment, in whole tiles.
static bool read_fragment(Decoder *decoder, uint32_t index, Fragment *fragment, bool is_result, OperandList *out)
{
    uint32_t before = out->count, bits = fragment->element_bits == 64 ? 64 : 32;
    decoder_read_vector(decoder, decoder_operand(decoder, index), bits_type(bits), is_result, out);
    uint32_t count = out->count - before;
    fragment->register_count = (uint8_t)count;
    return fragment->rows && fragment->rows <= MOST_ROWS && fragment->rows % TILE_ROWS == 0 && fragment->columns &&
           fragment->columns % (LANES_IN_A_ROW * fragment->run) == 0 && count <= MOST_REGISTERS &&
           count * bits * 32 >= (uint32_t)fragment->rows * fragment->columns * fragment->element_bits;
}

static bool emit_matrix(Decoder *decoder, MatrixMode mode, MatrixForm form, OperandList results, OperandList sources)
{
    Operation named = decoder->mnemonic.operation;
    Operation operation = {
        .op = OP_MATRIX, .mode = (uint8_t)mode, .rounding = named.rounding, .space = named.space, .flags = named.flags};
    decoder_emit(decoder, operation, results.items, results.count, sources.items, sources.count)->matrix =
        arena_copy(decoder->arena, &form, 1, sizeof form);
    return true;
}

bool lower_matrix_rows(Decoder *decoder)
{
    bool stores = decoder_which_word(decoder, "stmatrix");
    if (!decoder_has_only(decoder, "sync aligned m8n8 x1 x2 x4 trans shared* b16")) return false;
    OperandList results = {0}, sources = {0};
    LIST_PUSH(decoder->arena, sources, decoder_whole_address(decoder, !stores, decoder->mnemonic.operation.space));
    decoder_read_vector(decoder, decoder_operand(decoder, stores), TYPE_B32, !stores, stores ? &sources : &results);
    MatrixForm form = {.is_transposed = decoder_which_word(decoder, "trans")};
    return results.count + sources.count - 1 == decoder_which_word(decoder, "x1 x2 - x4") &&
           emit_matrix(decoder, stores ? MATRIX_STORE_ROWS : MATRIX_LOAD_ROWS, form, results, sources);
}

bool lower_matrix_transpose(Decoder *decoder)
{
    OperandList results = {0}, sources = {0};
    LIST_PUSH(decoder->arena, sources, source_at(decoder, 1, TYPE_B32));
    LIST_PUSH(decoder->arena, results, result_at(decoder, 0, TYPE_B32));
    return emit_matrix(decoder, MATRIX_TRANSPOSE, (MatrixForm){0}, results, sources);
}

// The types are those of d, a, b and c; or, where a and b are f16 in a wmma, of d and c alone.
bool lower_matrix_multiply(Decoder *decoder)
{
    Description is = describe(decoder);
    if (!decoder_has_only(decoder,
                          "mma sync aligned row col m8* m16* m32* rn rz rm rp satfinite xor and popc " ELEMENTS))
        return false;
    if (is.element_count == 2) {
        is.elements[3] = is.elements[1];
        is.elements[1] = is.elements[2] = (Fragment){.type = TYPE_F16, .element_bits = 16};
    } else if (is.element_count != 4) {
        return false;
    }
    MatrixForm form = {.a = fragment(is.elements[1], is.m, is.k, false),
                       .b = fragment(is.elements[2], is.n, is.k, false),
                       .c = fragment(is.elements[3], is.m, is.n, true),
                       .d = fragment(is.elements[0], is.m, is.n, true),
                       .combines_by_xor = decoder_which_word(decoder, "xor")};
    OperandList results = {0}, sources = {0};
    return read_fragment(decoder, 1, &form.a, false, &sources) && read_fragment(decoder, 2, &form.b, false, &sources) &&
           read_fragment(decoder, 3, &form.c, false, &sources) && read_fragment(decoder, 0, &form.d, true, &results) &&
           emit_matrix(decoder, MATRIX_MULTIPLY, form, results, sources);
}

// wmma.load and wmma.store
bool lower_fragment(Decoder *decoder)
{
    Description is = describe(decoder);
    bool stores = decoder_which_word(decoder, "store");
    uint32_t which = decoder_which_word(decoder, "a b");
    if (is.element_count != 1 ||
        !decoder_has_only(decoder, "load store a b c d sync aligned row col m8* m16* m32* global shared* " ELEMENTS))
        return false;
    MatrixForm form = {.a = fragment(is.elements[0], which == 2 ? is.n : is.m, which ? is.k : is.n, !which),
                       .is_transposed = decoder_which_word(decoder, which == 2 ? "row" : "col")};
    OperandList results = {0}, sources = {0};
    Operand stride = constant_operand(form.is_transposed ? form.a.rows : form.a.columns);
    if (decoder->statement->operand_count > 2) stride = source_at(decoder, 2, TYPE_U32);
    LIST_PUSH(decoder->arena, sources, decoder_whole_address(decoder, !stores, decoder->mnemonic.operation.space));
    LIST_PUSH(decoder->arena, sources, stride);
    return read_fragment(decoder, stores, &form.a, !stores, stores ? &sources : &results) &&
           (!stores || form.a.element_bits >= 8) &&
           emit_matrix(decoder, stores ? MATRIX_STORE : MATRIX_LOAD, form, results, sources);
}
