// Textures and surfaces (CUDA C++ Programming Guide, "Texture Fetching").
#include "emu/warp/warp.h"
#include "ir/code/floating.h"
#include "ir/code/forms.h"

// The weights of linear filtering have 8 bits of fraction.
enum { CHANNELS = 4, AXES = 3, WEIGHT_STEPS = 256, CUBE_FACES = 6 };

// One lane's use of a texture.
typedef struct {
    Warp *warp;
    const Step *step;
    uint32_t lane;
    Texture texture;
    uint32_t dimensions;
    uint64_t first_row; // of the layer or the face
    bool has_faulted;
} Lookup;

static uint64_t source(const Lookup *lookup, unsigned index)
{
    return read_lane(lookup->warp, lookup->step->sources[index], lookup->lane);
}

static uint8_t *locate_in(Lookup *lookup, uint64_t byte, const int64_t *at, LaneAccess access)
{
    const Texture *texture = &lookup->texture;
    uint64_t row = lookup->first_row + (uint64_t)at[1] + (uint64_t)at[2] * texture->size[1];
    access.space = SPACE_GLOBAL;
    access.address = texture->address + row * texture->row_bytes + byte;
    uint8_t *host = lookup->has_faulted ? NULL : locate(lookup->warp, lookup->step, lookup->lane, &access);
    lookup->has_faulted = !host;
    return host;
}

static uint32_t float_bits(double value)
{
    return (uint32_t)float_round((Operation){.type = TYPE_F32}, value);
}

// The border's colour is stored as a texel would be. Integers that are not scaled take the float's own low bits.
static uint32_t border_channel(const Texture *texture, float colour)
{
    uint32_t bits, width = texture->channel_bits;
    memcpy(&bits, &colour, sizeof bits);
    bool is_signed = texture->channel_kind == CHANNEL_SIGNED;
    if (texture->scales_values) {
        bits = (uint32_t)(int64_t)floor(fmin(fmax(colour, -is_signed), 1) * (double)low_mask(width - is_signed));
    } else if (texture->channel_kind == CHANNEL_FLOAT && width == 16) {
        bits = (uint32_t)float_round((Operation){.type = TYPE_F16, .rounding = ROUND_ZERO}, colour);
    }
    return bits & (uint32_t)low_mask(width);
}

static uint32_t channel_value(const Texture *texture, uint32_t bits)
{
    uint32_t width = texture->channel_bits;
    if (texture->channel_kind == CHANNEL_FLOAT) return width == 16 ? float_bits(float_value(TYPE_F16, bits)) : bits;
    bool is_signed = texture->channel_kind == CHANNEL_SIGNED;
    if (!texture->scales_values) return (uint32_t)integer_widen(bits, width, is_signed);
    return float_bits(fmax(integer_as_double(bits, width, is_signed) / (double)low_mask(width - is_signed), -1));
}

// Returns false for a place in the border.
static bool bring_inside(AddressMode mode, int64_t size, int64_t *at)
{
    int64_t period = mode == ADDRESS_MIRROR ? 2 * size : size;
    if (mode == ADDRESS_BORDER) return *at >= 0 && *at < size;
    *at = mode == ADDRESS_CLAMP ? (int64_t)wide_max(0, wide_min(*at, size - 1)) : (*at % period + period) % period;
    if (*at >= size) *at = period - 1 - *at;
    return true;
}

static void read_texel(Lookup *lookup, const int64_t *wanted, uint32_t values[CHANNELS])
{
    const Texture *texture = &lookup->texture;
    bool is_inside = true;
    int64_t at[AXES] = {0};
    for (uint32_t axis = 0; axis < lookup->dimensions; axis++) {
        at[axis] = wanted[axis];
        is_inside &= bring_inside(texture->modes[axis], texture->size[axis], &at[axis]);
    }
    LaneAccess access = {.bytes = (uint32_t)texel_bytes(texture), .alignment = 1, .reads = true};
    const uint8_t *texel = is_inside ? locate_in(lookup, (uint64_t)at[0] * access.bytes, at, access) : NULL;
    for (uint32_t i = 0; i < CHANNELS; i++) {
        uint32_t bits = texel ? 0 : border_channel(texture, texture->border[i]), bytes = texture->channel_bits / 8U;
        if (texel && i < texture->channels) memcpy(&bits, texel + (size_t)i * bytes, bytes);
        values[i] = i < texture->channels ? channel_value(texture, bits) : 0;
    }
}

static void choose_layer(Lookup *lookup, uint32_t faces, uint32_t face)
{
    uint32_t layers = lookup->dimensions < AXES ? lookup->texture.size[2] / faces : 1;
    uint64_t layer = (uint64_t)wide_max(0, wide_min(source(lookup, TEXTURE_LAYER), (Wide)layers - 1));
    lookup->first_row = (layer * faces + face) * lookup->texture.size[1];
}

// Turns a direction into a face, and coordinates on it.
static uint32_t choose_face(double *at)
{
    double x = at[0], y = at[1], z = at[2];
    uint32_t axis = fabs(x) > fabs(y) && fabs(x) > fabs(z) ? 0 : fabs(y) > fabs(z) ? 1 : 2;
    uint32_t face = 2 * axis + (at[axis] < 0);
    double major = fabs(at[axis]), across[CUBE_FACES] = {-z, z, x, x, x, -x},
           down[CUBE_FACES] = {-y, -y, z, -z, -y, -y};
    at[0] = (across[face] / major + 1) / 2;
    at[1] = (down[face] / major + 1) / 2;
    return face;
}

// In texels.
static void read_coordinates(Lookup *lookup, double at[AXES])
{
    Texture *texture = &lookup->texture;
    bool are_whole = lookup->step->instruction->operation.from != TYPE_F32,
         is_cube = source(lookup, TEXTURE_SHAPE) == TEXTURE_CUBE;
    for (unsigned axis = 0; axis < AXES; axis++) {
        uint64_t bits = source(lookup, TEXTURE_COORDINATES + axis);
        at[axis] = are_whole ? (int32_t)bits : float_value(TYPE_F32, bits);
    }
    choose_layer(lookup, is_cube ? CUBE_FACES : 1, is_cube ? choose_face(at) : 0);
    texture->filters &= !are_whole;
    for (uint32_t axis = 0; axis < lookup->dimensions; axis++) {
        AddressMode *mode = &texture->modes[axis];
        bool is_scaled = is_cube || (texture->scales_coordinates && !are_whole);
        if (is_scaled) at[axis] *= texture->size[axis];
        if (is_cube || (!is_scaled && *mode != ADDRESS_BORDER)) *mode = are_whole ? ADDRESS_BORDER : ADDRESS_CLAMP;
        at[axis] = isnan(at[axis]) ? 0 : fmin(fmax(at[axis], -0x1p40), 0x1p40);
    }
}

// The lowest of the texels around a point, and the weight of the higher one along each axis.
static void find_corner(const Lookup *lookup, const double *at, int64_t *corner, double *weights)
{
    for (uint32_t axis = 0; axis < lookup->dimensions; axis++) {
        double rounded = floor((at[axis] - 0.5) * WEIGHT_STEPS + 0.5) / WEIGHT_STEPS;
        corner[axis] = (int64_t)floor(rounded);
        weights[axis] = rounded - floor(rounded);
    }
}

static void filter(Lookup *lookup, const double *at, uint32_t values[CHANNELS])
{
    int64_t corner[AXES] = {0}, place[AXES] = {0};
    double weights[AXES] = {0}, sums[CHANNELS] = {0};
    // Scaled integers are filtered in fixed point, with 16 bits.
    bool is_fixed = lookup->texture.scales_values;
    double steps = lookup->texture.channel_kind == CHANNEL_SIGNED ? INT16_MAX : UINT16_MAX;
    find_corner(lookup, at, corner, weights);
    for (uint32_t which = 0; which < 1U << lookup->dimensions; which++) {
        double weight = 1;
        for (uint32_t axis = 0; axis < lookup->dimensions; axis++) {
            place[axis] = corner[axis] + (which >> axis & 1);
            weight *= which >> axis & 1 ? weights[axis] : 1 - weights[axis];
        }
        if (weight == 0) continue;
        read_texel(lookup, place, values);
        for (uint32_t i = 0; i < CHANNELS; i++) {
            double value = float_value(TYPE_F32, values[i]);
            sums[i] += weight * (is_fixed ? round(value * steps) : value);
        }
    }
    for (uint32_t i = 0; i < CHANNELS; i++) values[i] = float_bits(is_fixed ? floor(sums[i] + 0.5) / steps : sums[i]);
}

// The four texels come anticlockwise from the lower left.
static void gather(Lookup *lookup, const double *at, uint32_t values[CHANNELS])
{
    static const int STEPS[CHANNELS][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    int64_t corner[AXES] = {0};
    double weights[AXES];
    find_corner(lookup, at, corner, weights);
    for (uint32_t i = 0; i < CHANNELS; i++) {
        uint32_t texel[CHANNELS];
        read_texel(lookup, (int64_t[AXES]){corner[0] + STEPS[i][0], corner[1] + STEPS[i][1]}, texel);
        values[i] = texel[source(lookup, TEXTURE_CHOICE)];
    }
}

static void sample(Lookup *lookup)
{
    const Instruction *instruction = lookup->step->instruction;
    double at[AXES];
    uint32_t values[CHANNELS];
    read_coordinates(lookup, at);
    if (instruction->operation.mode == TEXTURE_GATHER) {
        gather(lookup, at, values);
    } else if (lookup->texture.filters) {
        filter(lookup, at, values);
    } else {
        int64_t nearest[AXES] = {0};
        for (uint32_t axis = 0; axis < lookup->dimensions; axis++) nearest[axis] = (int64_t)floor(at[axis]);
        read_texel(lookup, nearest, values);
    }
    for (uint32_t i = 0; i < instruction->result_count; i++)
        write_lane(lookup->warp, lookup->step->results[i], lookup->lane, values[i]);
}

// Returns whether the access is within the surface, once it has been clamped if it is to be.
static bool place_on_surface(Lookup *lookup, uint32_t bytes, int64_t at[AXES])
{
    const Texture *texture = &lookup->texture;
    AddressMode mode = source(lookup, TEXTURE_CHOICE) == SURFACE_CLAMP ? ADDRESS_CLAMP : ADDRESS_BORDER;
    int64_t width = (int64_t)(texture->size[0] * texel_bytes(texture)) - bytes + 1;
    bool is_inside = width > 0;
    choose_layer(lookup, 1, 0);
    for (uint32_t axis = 0; axis < lookup->dimensions; axis++) {
        at[axis] = (int32_t)source(lookup, TEXTURE_COORDINATES + axis);
        is_inside &= bring_inside(mode, axis ? texture->size[axis] : width, &at[axis]);
    }
    return is_inside;
}

static void access_surface(Lookup *lookup, bool stores)
{
    const Step *step = lookup->step;
    uint32_t bytes = step->instruction->access_bytes, part = type_bits(step->instruction->operation.type) / 8;
    uint8_t data[CHANNELS * sizeof(uint64_t)] = {0};
    for (uint32_t i = 0; stores && i < bytes / part; i++)
        memcpy(data + (size_t)i * part, &(uint64_t){source(lookup, TEXTURE_VALUES + i)}, part);
    int64_t at[AXES] = {0};
    if (place_on_surface(lookup, bytes, at)) {
        LaneAccess access = {
            .bytes = bytes, .alignment = bytes, .reads = !stores, .writes = stores, .stored = stores ? data : NULL};
        uint8_t *host = locate_in(lookup, (uint64_t)at[0], at, access);
        if (host) memcpy(stores ? host : data, stores ? data : host, bytes);
    } else if (source(lookup, TEXTURE_CHOICE) == SURFACE_TRAP) {
        lookup->has_faulted = !raise_fault(lookup->warp, step, lookup->lane, (GridFault){.kind = FAULT_OFF_SURFACE});
    }
    for (uint32_t i = 0; i < step->instruction->result_count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, data + (size_t)i * part, part);
        write_lane(lookup->warp, step->results[i], lookup->lane, bits);
    }
}

const Step *run_texture(Warp *warp, const Step *step)
{
    TextureMode mode = step->instruction->operation.mode;
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t handle = read_lane(warp, step->source[TEXTURE_HANDLE], lane),
                 shape = read_lane(warp, step->source[TEXTURE_SHAPE], lane);
        const Texture *texture = device_texture(warp->worker->grid->device, handle);
        if (!texture) return raise_fault(warp, step, lane, (GridFault){.kind = FAULT_BAD_TEXTURE, .address = handle});
        Lookup lookup = {warp, step, lane, *texture, .dimensions = shape == TEXTURE_CUBE ? 2 : (uint32_t)shape};
        for (uint32_t axis = 0; axis < AXES; axis++) lookup.texture.size[axis] += !texture->size[axis];
        if (mode == TEXTURE_MEASURE) {
            write_lane(warp, step->result, lane, lookup.texture.size[source(&lookup, TEXTURE_CHOICE)]);
        } else if (mode == SURFACE_LOAD || mode == SURFACE_STORE) {
            access_surface(&lookup, mode == SURFACE_STORE);
        } else {
            sample(&lookup);
        }
        if (lookup.has_faulted) return NULL;
    }
    return step + 1;
}
