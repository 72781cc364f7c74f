// Launchers whose values need not all be predicted. Whatever is predicted must still be right, since proofs rest on it.
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <variant>

LAUNCHER(written_elsewhere)
{
    int a = cols, b = 7, c = 3;
    double_elsewhere(&a);
    double_elsewhere(Range{&b, &b + 1});
    call_elsewhere([](int *value) { ++*value; }, &c);
    two<<<a, b>>>(data, c, cols);
}

LAUNCHER(bytes_copied)
{
    int halves[2] = {1, 2};
    View view = {{5, {6, 7}}, data, 8, true}, copy = {};
    memcpy(halves, &rows, sizeof rows);
    memcpy(&copy, &view, sizeof(Strides));
    memset(&view, 0, sizeof(int64_t));
    viewed<<<halves[0], halves[1]>>>(copy.inner[1], view);
    viewed<<<1, 1>>>(copy.width, copy);
}

LAUNCHER(unions)
{
    union {
        int64_t whole;
        int halves[2];
        unsigned short low;
    } pun;
    pun.halves[0] = pun.halves[1] = 3;
    pun.whole = rows;
    pun.low = 9;
    two<<<pun.halves[0], pun.halves[1]>>>(data, pun.whole, 0);
}

LAUNCHER(reinterpreted)
{
    int64_t whole = rows;
    Strides strides = {1, {2, 3}};
    ((int *)&whole)[1] = 5;
    *(unsigned char *)&cols = 1;
    ((int *)&strides)[2] = depth;
    two<<<strides.inner[0], *(short *)&depth>>>(data, whole, cols);
}

LAUNCHER(bit_fields)
{
    struct {
        int low : 5;
        unsigned high : 11;
    } packed = {cols, depth};
    packed.high += 3;
    two<<<1, packed.high>>>(data, packed.low, packed.high == 3 && packed.low == 0);
}

struct Inner {
    int size;
};
struct Sibling {
    int size;
};
struct Outer : Inner, Sibling {
    int size;
};

LAUNCHER(hidden_members)
{
    Outer outer;
    outer.Inner::size = 1;
    outer.Sibling::size = cols;
    outer.size = depth;
    const Inner &inner = outer;
    two<<<inner.size, outer.Sibling::size>>>(data, outer.size, 0);
}

static int calls_so_far, limit = 64;

static void set_limit(int value) { limit = value; }

LAUNCHER(globals)
{
    static int previous = 5;
    two<<<++calls_so_far, limit>>>(data, previous, 0);
    previous = cols;
    set_limit(depth);
}

struct Tiling {
    virtual int tiles(int cols) const { return cols; }
    int scale = 1;
    virtual void grow() {}
};
struct Halved : Tiling {
    int tiles(int cols) const override { return cols / 2; }
    void grow() override { scale = 4; }
};

LAUNCHER(virtual_calls)
{
    Tiling whole;
    Halved halved;
    Tiling *tiling = depth & 1 ? &whole : &halved;
    tiling->grow();
    one<<<tiling->tiles(cols), halved.scale>>>(data, cols);
}

static unsigned bit_length(unsigned value) { return value ? 1 + bit_length(value / 2) : 0; }

LAUNCHER(recursion) { one<<<bit_length(depth), bit_length(1000)>>>(data, std::gcd(cols / 2, 48)); }

LAUNCHER(handlers)
{
    int threads = 256;
    try {
        require(cols > 100);
    } catch (const std::invalid_argument &) {
        threads = 32;
    }
    typed<char, 1><<<rows, threads>>>((char *)data, cols);
}

LAUNCHER(carried_values)
{
    int sum = 0, last = -1, sizes[8] = {};
    for (unsigned i = 0; i < depth % 8; i++) {
        if (i == (n & 7)) continue;
        if (i == (unsigned)cols) break;
        one<<<sum, i>>>(data, last);
        sum += cols, last = i, sizes[i] = 1;
    }
    two<<<sum, sizes[2]>>>(data, last, 0);
}

LAUNCHER(other_loops)
{
    unsigned char step = 250;
    int left = depth % 5;
    do two<<<step, 1>>>(data, left, 0), step += 3;
    while (left-- > 0);
    for (float *row = data; row != data + n % 4; row++)
        for (unsigned j = depth % 3; j-- > 0;) one<<<j, 2>>>(row, left);
}

LAUNCHER(indexed_stores)
{
    int sizes[4] = {1, 2, 3, 4}, *cursor = sizes + 1;
    sizes[depth % 4] = cols;
    cursor[n % 2] += 10;
    std::swap(*cursor, *(cursor + 2));
    two<<<sizes[0], sizes[1]>>>(data, sizes[n % 4], shape->sides[depth % 3]);
}

LAUNCHER(callers_memory)
{
    Shape *writable = const_cast<Shape *>(shape);
    int64_t before = shape->sides[1];
    writable->sides[depth % 3] = cols;
    two<<<shape->sides[0], 1>>>(data, shape->sides[1] - before, 0);
}

LAUNCHER(containers)
{
    std::function<int(int)> scale = [cols](int factor) { return factor * cols; };
    auto owned = std::make_unique<Inner>(Inner{cols});
    std::vector<int> sizes(depth % 4 + 1, 5);
    std::map<int, int> widths = {{0, 8}};
    widths[cols % 2] += 1;
    sizes.back() = owned->size++;
    std::sort(sizes.begin(), sizes.end());
    two<<<scale(2), owned->size>>>(data, std::accumulate(sizes.begin(), sizes.end(), sizes[0]), widths[0]);
}

LAUNCHER(unmodelled_operations)
{
    unsigned rotated = depth << 3 | depth >> 29;
    double ratio = shape->scale / (cols % 2 * 1.0) * (cols % 2);
    two<<<(unsigned __int128)n * depth >> 40, rotated>>>(data, __builtin_popcount(depth), !(ratio < 2));
}

LAUNCHER(rounded)
{
    int sum, product;
    int64_t wide;
    bool has_wrapped = __builtin_add_overflow(cols, (int)rows, &sum) | __builtin_mul_overflow(cols, cols, &wide) << 1;
    two<<<has_wrapped, __builtin_mul_overflow(cols, (int)rows, &product)>>>(data, wide, sum);
    two<<<lround((cols % 100) / 2.0), roundf(depth % 9 / 2.0f)>>>(data, std::gcd(cols / 2, 16), std::lcm(depth % 9, 4));
}

static void resize(Strides *a, Strides *b, int cols)
{
    a->inner[0] = cols;
    b->inner[0] += 1;
    *b = a->outer ? *a : Strides{};
}

LAUNCHER(aliases)
{
    Strides all[3] = {{1, {2, 3}}, {0, {5, 6}}}, *last = &all[2];
    resize(&all[depth % 3], &all[n % 3], cols);
    Strides copy = all[depth % 2];
    last[-1].outer += rows;
    two<<<all[0].inner[0], copy.inner[n % 2]>>>(data, (last - 1)->outer, last - &all[depth % 3]);
}

LAUNCHER(loop_results)
{
    int64_t left = rows & 0xffffff, steps = 0, sides[3] = {};
    for (int axis = 2; axis >= 0 && left > 1; axis--) sides[axis] = left % 7, left /= 7;
    while (left > 100) left -= 97 + steps++;
    unsigned power = 1, found = 0;
    while (power < depth % 100000) power <<= 1;
    for (unsigned i = 0; i < 200; i++)
        if (i * i > depth) {
            found = i;
            break;
        }
    two<<<power, found>>>(data, sides[1] + left, steps);
}

LAUNCHER(jumps)
{
    int tries = 0;
again:
    if (depth >> tries & 1 && tries < 5) {
        tries++;
        goto again;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            if (i * 3 + j == cols) goto done;
            tries += j;
        }
done:
    one<<<tries, 1>>>(data, cols);
}

struct Counter {
    int *count;
    ~Counter() { ++*count; }
};

LAUNCHER(wrappers)
{
    int count = cols;
    std::variant<int, int64_t> size = cols;
    if (depth & 1) size = rows;
    std::optional<Strides> strides;
    if (n & 1) strides.emplace(Strides{rows, {1, 2}});
    if (n & 2) strides.reset();
    {
        Counter counter = {&count};
        std::shared_ptr<int> shared = std::make_shared<int>(depth), other = shared;
        *other += 1;
        count ^= *shared;
    }
    two<<<count, size.index()>>>(data, std::visit([](auto x) -> int64_t { return x; }, size), strides ? strides->inner[1] : 0);
}

LAUNCHER(buffers)
{
    int *sizes = (int *)calloc(4, sizeof(int)), *more = new int[depth % 3 + 2]();
    sizes[n % 4] = cols;
    std::fill(more, more + 2, 7);
    std::copy(sizes, sizes + depth % 3, more);
    sizes = (int *)realloc(sizes, 64);
    sscanf("12", "%d", &sizes[3]);
    two<<<sizes[1], more[0]>>>(data, more[1], sizes[3]);
    free(sizes);
    delete[] more;
}

static bool has_small_sides(const Shape *shape, int cols, unsigned depth)
{
    return cols >= 0 && depth <= 1 << 30 &&
           std::all_of(shape->sides, shape->sides + 3, [](int64_t side) { return side > 0 && side <= 1 << 30; });
}

LAUNCHER(long_test)
{
    if (has_small_sides(shape, cols, depth)) one<<<1, 1>>>(data, cols);
    else one<<<2, 1>>>(data, cols);
}
