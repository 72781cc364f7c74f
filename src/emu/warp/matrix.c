// The matrix instructions. A fragment is made of tiles of 8 rows, in which four lanes share each row; its tiles run
// down the matrix and then across, and start again if there are registers to spare. That is mma's documented layout,
// and for wmma, whose layout is not documented, it is an H100's for 16 by 16 accumulators.
#include "emu/warp/warp.h"
#include "ir/code/floating.h"
#include "ir/code/forms.h"

enum { TILE_ROWS = 8, LANES_IN_A_ROW = 4, MOST_ELEMENTS = 32 * 256, ROW_BYTES = 16, MOST_MATRICES = 4 };
// A tensor core adds this many bits' worth of each row's products at once, and keeps so many bits below the greatest.
enum { CHUNK_BITS = 256, KEPT_BITS = 25 };

typedef struct {
    uint32_t row, column;
} Position;

static uint32_t elements_per_register(const Fragment *fragment)
{
    return fragment->element_bits < 32 ? 32U / fragment->element_bits : 1;
}

// Of element number `index` among those that a lane holds.
static Position position_of(const Fragment *fragment, uint32_t lane, uint32_t index)
{
    uint32_t tile = index / fragment->run, tiles_down = fragment->rows / TILE_ROWS;
    uint32_t column =
        (tile / tiles_down * LANES_IN_A_ROW + lane % LANES_IN_A_ROW) * fragment->run + index % fragment->run;
    return (Position){tile % tiles_down * TILE_ROWS + lane / LANES_IN_A_ROW, column % fragment->columns};
}

// Where one of a lane's elements is in a table of the whole matrix, row by row.
static uint32_t table_index(const Fragment *fragment, uint32_t lane, uint32_t index)
{
    Position position = position_of(fragment, lane, index);
    return position.row * fragment->columns + position.column;
}

static uint64_t read_element(const Warp *warp, const Fragment *fragment, const Place *places, uint32_t lane,
                             uint32_t index)
{
    uint32_t count = elements_per_register(fragment);
    return read_lane(warp, places[index / count], lane) >> index % count * fragment->element_bits &
           low_mask(fragment->element_bits);
}

static void write_element(Warp *warp, const Fragment *fragment, const Place *places, uint32_t lane, uint32_t index,
                          uint64_t bits)
{
    uint32_t count = elements_per_register(fragment), shift = index % count * fragment->element_bits;
    uint64_t lower = read_lane(warp, places[index / count], lane) & low_mask(shift);
    write_lane(warp, places[index / count], lane, lower | (bits & low_mask(fragment->element_bits)) << shift);
}

static uint32_t distinct_elements(const Fragment *fragment)
{
    return (uint32_t)fragment->rows * fragment->columns / WARP_THREADS;
}

static double element_value(const Fragment *fragment, uint64_t bits)
{
    if (fragment->type == TYPE_TF32) return float_value(TYPE_F32, bits & ~low_mask(13));
    if (type_is_float(fragment->type)) return float_value(fragment->type, bits);
    return integer_as_double(bits, fragment->element_bits, type_is_signed(fragment->type));
}

// A matrix, row by row. `powers` are the values with their fractions left out, as a tensor core compares them.
typedef struct {
    double *values, *powers;
} Table;

static double power_of(Type type, double value)
{
    double least = type == TYPE_BF16 || type == TYPE_TF32 || type == TYPE_F32 ? 0x1p-126 : 0x1p-14;
    double power = double_of_bits(double_bits(value) & format_infinity(float_format(TYPE_F64)));
    return value != 0 && power < least ? least : power;
}

static Table read_table(const Warp *warp, const Fragment *fragment, const Place *places, double *room)
{
    Table table;
    table.values = room;
    table.powers = room + MOST_ELEMENTS;
    for (uint32_t index = 0; index < distinct_elements(fragment); index++)
        for (uint32_t lane = 0; lane < WARP_THREADS; lane++) {
            uint32_t at = table_index(fragment, lane, index);
            table.values[at] = element_value(fragment, read_element(warp, fragment, places, lane, index));
            table.powers[at] = power_of(fragment->type, table.values[at]);
        }
    return table;
}

// As an H100 does it: the terms are cut off below the greatest one's last kept bit, and added exactly. An f32 sum is
// then cut off too, and an f16 one rounded.
static uint64_t add_products(Type type, Table a, Table b, uint32_t count, double sum)
{
    double greatest = power_of(type, sum), plain = sum;
    for (uint32_t k = 0; k < count; k++) {
        double power = a.powers[k] * b.powers[k];
        greatest = power > greatest ? power : greatest;
        plain += a.values[k] * b.values[k];
    }
    if (!isfinite(plain)) return round_double(float_format(type), ROUND_NEAREST, plain);
    if (greatest == 0) return 0;
    double scale = (double)(1 << KEPT_BITS) / greatest;
    int64_t total = (int64_t)(sum * scale);
    for (uint32_t k = 0; k < count; k++) total += (int64_t)(a.values[k] * b.values[k] * scale);
    double exact = (double)total / scale;
    bool rounds = type != TYPE_F32 || fabs(exact) >= 0x1p128;
    uint64_t bits = round_double(float_format(type), rounds ? ROUND_NEAREST : ROUND_ZERO, exact);
    return bits == format_sign(float_format(type)) ? 0 : bits;
}

static Table table_from(Table table, size_t first)
{
    return (Table){table.values + first, table.powers + first};
}

// An H100 widens 8-bit floats to f16, takes the even pairs of a row and then the odd ones, and adds `sum` last.
static uint64_t add_small_products(Operation operation, Table a, Table b, uint32_t count, double sum)
{
    enum { HALF = 16 };
    double products = 0;
    for (uint32_t pass = 0; pass < 2; pass++) {
        double room[4][HALF] = {0};
        for (uint32_t i = 0; i < count / 2 && i < HALF; i++) {
            uint32_t k = i / 2 * 4 + pass * 2 + i % 2;
            room[0][i] = a.values[k], room[1][i] = a.powers[k], room[2][i] = b.values[k], room[3][i] = b.powers[k];
        }
        uint64_t bits =
            add_products(operation.type, (Table){room[0], room[1]}, (Table){room[2], room[3]}, HALF, products);
        products = float_value(operation.type, bits);
    }
    return float_add(operation, products, sum);
}

static uint64_t dot_product(const Instruction *instruction, Table a, Table b, double sum)
{
    const MatrixForm *form = instruction->matrix;
    Operation operation = instruction->operation;
    Type type = operation.type = form->d.type;
    uint32_t count = form->a.columns, chunk = CHUNK_BITS / form->a.element_bits;
    if (!type_is_float(type)) {
        for (uint32_t k = 0; k < count; k++)
            sum += form->combines_by_xor ? a.values[k] != b.values[k] : a.values[k] * b.values[k];
        return operation.flags & FLAG_FINITE ? integer_saturate((int64_t)sum, 32, true) : (uint64_t)(int64_t)sum;
    }
    if (form->a.element_bits == 8) return add_small_products(operation, a, b, count, sum);
    uint64_t bits = 0;
    for (uint32_t k = 0; k < count; k += type == TYPE_F64 ? 1 : chunk) {
        bits = type == TYPE_F64
                   ? float_fused(operation, a.values[k], b.values[k], sum)
                   : add_products(type, table_from(a, k), table_from(b, k), count - k < chunk ? count - k : chunk, sum);
        sum = float_value(type, bits);
    }
    return bits;
}

static void multiply(Warp *warp, const Step *step)
{
    const MatrixForm *form = step->instruction->matrix;
    Worker *worker = warp->worker;
    if (!worker->matrix_room) worker->matrix_room = ARENA_NEW(&worker->arena, double, (size_t)6 * MOST_ELEMENTS);
    const Place *b_places = step->sources + form->a.register_count, *c_places = b_places + form->b.register_count;
    Table a = read_table(warp, &form->a, step->sources, worker->matrix_room);
    Table b = read_table(warp, &form->b, b_places, a.powers + MOST_ELEMENTS);
    Table c = read_table(warp, &form->c, c_places, b.powers + MOST_ELEMENTS);
    FOR_EACH_LANE (lane, warp->active)
        for (uint32_t index = 0; index < distinct_elements(&form->d); index++) {
            Position at = position_of(&form->d, lane, index);
            uint64_t bits = dot_product(step->instruction, table_from(a, (size_t)at.row * form->a.columns),
                                        table_from(b, (size_t)at.column * form->a.columns),
                                        c.values[at.row * form->c.columns + at.column]);
            write_element(warp, &form->d, step->results, lane, index, bits);
        }
}

// Returns false after a fault.
static bool access_fragment(Warp *warp, const Step *step, uint32_t lane, bool stores)
{
    const MatrixForm *form = step->instruction->matrix;
    const Fragment *fragment = &form->a;
    uint64_t address = read_lane(warp, step->source[0], lane), stride = read_lane(warp, step->source[1], lane);
    uint32_t count = stores ? distinct_elements(fragment) : fragment->register_count * elements_per_register(fragment);
    for (uint32_t index = 0; index < count; index++) {
        Position at = position_of(fragment, lane, index);
        uint64_t bit =
            (form->is_transposed ? at.column * stride + at.row : at.row * stride + at.column) * fragment->element_bits;
        uint64_t bits = stores ? read_element(warp, fragment, step->sources + 2, lane, index) : 0;
        uint32_t bytes = (fragment->element_bits + 7U) / 8;
        LaneAccess access = {
            step->space, address + bit / 8, bytes, bytes, !stores, stores, stores ? (uint8_t *)&bits : NULL, NULL};
        uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return false;
        memcpy(stores ? (void *)host : &bits, stores ? (void *)&bits : host, bytes);
        if (!stores) write_element(warp, fragment, step->results, lane, index, bits >> bit % 8);
    }
    return true;
}

typedef uint16_t Tile[TILE_ROWS][TILE_ROWS];

static uint16_t *tile_element(Tile tile, uint32_t lane, uint32_t half, bool is_transposed)
{
    uint32_t row = lane / LANES_IN_A_ROW, column = lane % LANES_IN_A_ROW * 2 + half;
    return is_transposed ? &tile[column][row] : &tile[row][column];
}

static void read_tile(const Warp *warp, Place place, Tile tile, bool is_transposed)
{
    for (uint32_t i = 0; i < 2 * WARP_THREADS; i++)
        *tile_element(tile, i / 2, i % 2, is_transposed) = (uint16_t)(read_lane(warp, place, i / 2) >> i % 2 * 16);
}

static void write_tile(Warp *warp, Place place, Tile tile, bool is_transposed)
{
    FOR_EACH_LANE (lane, warp->active)
        write_lane(warp, place, lane,
                   *tile_element(tile, lane, 0, is_transposed) | (uint32_t)*tile_element(tile, lane, 1, is_transposed)
                                                                     << 16);
}

// Each of the first lanes gives the address of one row. Returns false after a fault.
static bool access_rows(Warp *warp, const Step *step, bool stores)
{
    const Instruction *instruction = step->instruction;
    uint32_t count = stores ? instruction->source_count - 1U : instruction->result_count;
    Tile tiles[MOST_MATRICES] = {0};
    for (uint32_t i = 0; stores && i < count; i++)
        read_tile(warp, step->sources[1 + i], tiles[i], instruction->matrix->is_transposed);
    FOR_EACH_LANE (lane, warp->active & (uint32_t)low_mask(count * TILE_ROWS)) {
        uint8_t *row = (uint8_t *)tiles[lane / TILE_ROWS][lane % TILE_ROWS];
        LaneAccess access = {step->space,
                             read_lane(warp, step->source[0], lane),
                             ROW_BYTES,
                             ROW_BYTES,
                             !stores,
                             stores,
                             stores ? row : NULL,
                             step->source};
        uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return false;
        memcpy(stores ? host : row, stores ? row : host, ROW_BYTES);
    }
    for (uint32_t i = 0; !stores && i < count; i++)
        write_tile(warp, step->results[i], tiles[i], instruction->matrix->is_transposed);
    return true;
}

const Step *run_matrix(Warp *warp, const Step *step)
{
    MatrixMode mode = step->instruction->operation.mode;
    if (!gather_warp(warp, step)) return NULL;
    if (mode == MATRIX_MULTIPLY) {
        multiply(warp, step);
    } else if (mode == MATRIX_TRANSPOSE) {
        Tile tile;
        read_tile(warp, step->source[0], tile, false);
        write_tile(warp, step->result, tile, true);
    } else if (mode == MATRIX_LOAD_ROWS || mode == MATRIX_STORE_ROWS) {
        if (!access_rows(warp, step, mode == MATRIX_STORE_ROWS)) return NULL;
    } else {
        FOR_EACH_LANE (lane, warp->active)
            if (!access_fragment(warp, step, lane, mode == MATRIX_STORE)) return NULL;
    }
    watch_warp(warp, SYNC_WARP, step, warp->live);
    return step + 1;
}
