// Launchers in many styles, for host_runtime_test.py, which runs each on random shapes. Many of them wrap on purpose.
// None divides by zero, and no loop that holds a call runs more than 8 times.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "launcher.h"

struct Strides {
    int64_t outer;
    int inner[2];
};

struct View : Strides {
    float *data;
    unsigned short width;
    bool is_last;
};

static __global__ void one(float *, int) {}
static __global__ void two(float *, int64_t, unsigned) {}
static __global__ void scaled(float, double, signed char) {}
static __global__ void viewed(int, View) {}
template <class T, int WIDTH> __global__ void typed(T *, int) {}

template <class A, class B> constexpr auto divide_up(A a, B b) { return (a + b - 1) / b; }

LAUNCHER(plain) { one<<<(rows * cols + 255) / 256, 256>>>(data, rows * cols); }

LAUNCHER(conversions)
{
    two<<<dim3(rows, cols, depth), dim3(n, (short)cols, (unsigned char)rows), depth * cols>>>(data, cols * depth, -cols);
    two<<<1, 1, cols>>>(data + cols * cols, (int)n, n >> 20);
}

LAUNCHER(arithmetic)
{
    two<<<cols / 7, cols % 7>>>(data, rows / -3 + rows % 5, ~depth ^ (depth << 5));
    two<<<cols >> 3, depth >> 3>>>(data, (rows & ~int64_t(15)) | 1, abs(cols % 1000) + depth - 1);
    two<<<1 << (depth & 15), !cols>>>(data, n / (depth | 1), (cols < 0) + (n > depth) + (rows != cols));
    two<<<n * depth >> 40, 1>>>(data, n - rows, depth % 48);
}

LAUNCHER(early_returns)
{
    if (rows <= 0 || cols == 0) return;
    if (cols > 1024 && !(cols & 3)) {
        one<<<rows, 1024>>>(data, cols / 4);
        return;
    }
    one<<<rows, depth < 32 ? 32 : depth>>>(data, cols);
}

static void require(bool holds)
{
    if (!holds) throw std::invalid_argument("bad shape");
}

LAUNCHER(throws)
{
    require(rows <= INT32_MAX);
    one<<<rows, 32>>>(data, 1);
    if (n % 2) throw std::runtime_error("odd " + std::to_string(n));
    one<<<n / 2, 64>>>(data, 2);
}

LAUNCHER(switches)
{
    int width = 1;
    switch (depth % 8) {
    case 0: return;
    case 1: width = 4; [[fallthrough]];
    case 2: width *= 2; break;
    case 4 ... 6: width = cols; break;
    default: one<<<1, 1>>>(data, -1);
    }
    one<<<rows, 32>>>(data, width);
}

#define DISPATCH(kind, ...)                                                                                            \
    [&] {                                                                                                              \
        switch (kind) {                                                                                                \
        case Kind::BYTE: { using scalar_t = char; return __VA_ARGS__(); }                                              \
        case Kind::SHORT: { using scalar_t = short; return __VA_ARGS__(); }                                            \
        case Kind::LONG: { using scalar_t = long; return __VA_ARGS__(); }                                              \
        default: throw std::runtime_error("no such kind");                                                             \
        }                                                                                                              \
    }()

LAUNCHER(dispatch)
{
    DISPATCH(shape->kind, [&] {
        constexpr int WIDTH = 16 / sizeof(scalar_t);
        scalar_t narrow = cols;
        typed<scalar_t, WIDTH><<<divide_up(rows, WIDTH), 128, depth * sizeof(scalar_t)>>>((scalar_t *)data + depth, narrow);
    });
}

template <int WIDTH> static void launch_widest(float *data, int cols)
{
    if (cols % WIDTH == 0) return typed<float, WIDTH><<<cols / WIDTH, WIDTH>>>(data, cols);
    if constexpr (WIDTH > 1) launch_widest<WIDTH / 2>(data, cols);
}

LAUNCHER(templates) { launch_widest<4>(data, cols); }

template <class F> static void twice(F f) { f(0), f(1); }

LAUNCHER(lambdas)
{
    int64_t total = 0;
    auto add = [&total, cols](auto amount) { return total += amount * cols; };
    auto next = [depth]() mutable { return depth++; };
    twice([&](int i) {
        add(next());
        two<<<add(rows), i + 1>>>(data, total, depth);
    });
}

static int by_rows(int64_t rows, int) { return rows; }
static int by_elements(int64_t rows, int cols) { return rows * cols; }

LAUNCHER(function_pointers)
{
    auto count = shape->is_packed ? by_elements : by_rows;
    void (*kernel)(float *, int) = cols % 2 ? one : typed<float, 2>;
    kernel<<<count(rows, cols), 32>>>(data, cols);
}

static const struct { int block; size_t bytes; } TRAITS[] = {{1, 4}, {32, 18}, {256, 210}, {64, 2}};

LAUNCHER(tables)
{
    int kind = (int)shape->kind;
    const int threads[] = {32, 64, cols, 512};
    two<<<rows / TRAITS[kind].block, threads[depth % 4]>>>(data, n * TRAITS[kind].bytes, shape->sides[2]);
}

static View view_of(float *data, const Shape &shape)
{
    View view = {};
    view.data = data;
    view.outer = shape.sides[1] * shape.sides[2];
    view.inner[0] = shape.sides[2];
    return view;
}

LAUNCHER(structs)
{
    View view = view_of(data + rows, *shape), other = view;
    other.width = cols;
    other.is_last = depth > 100;
    static_cast<Strides &>(other) = Strides{rows, {cols, 7}};
    viewed<<<1, 1>>>(0, view);
    viewed<<<1, 1>>>(1, shape->is_packed ? view : other);
}

class Plan {
public:
    Plan(int64_t rows, int cols) : rows_(rows), cols_(cols) {}
    ~Plan() { one<<<1, 1>>>(nullptr, cols_); }
    Plan &split(int parts) { return cols_ /= parts, *this; }
    dim3 grid() const { return dim3(rows_, cols_); }

private:
    int64_t rows_;
    int cols_;
};

static Plan plan_for(int64_t rows, int cols) { return Plan(rows + 1, cols); }

LAUNCHER(classes)
{
    Plan plan = plan_for(rows, cols);
    one<<<plan.split(2).split(3).grid(), 32>>>(data, 0);
}

static void choose(int cols, int *threads, int64_t &blocks)
{
    *threads = cols < 256 ? 64 : 256;
    if (blocks > 65535) blocks = 65535;
}

LAUNCHER(out_parameters)
{
    int threads, other = 5, *chosen = depth & 1 ? &threads : &other;
    choose(cols, &threads, rows);
    *chosen += 32;
    one<<<rows, threads>>>(data, other);
}

LAUNCHER(by_runtime)
{
    unsigned count = rows * cols;
    void *arguments[] = {&data, &rows, &count};
    cudaLaunchKernel((const void *)two, dim3(count / 64), dim3(64), arguments, depth, nullptr);
    count += depth;
    cudaLaunchCooperativeKernel((const void *)two, dim3(1, count), dim3(8, 8), arguments);
}

template <class Kernel, class... Arguments> static void launch(Kernel kernel, dim3 grid, Arguments &&...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = {32, 4};
    config.dynamicSmemBytes = grid.x * 4;
    cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...);
}

LAUNCHER(by_configuration)
{
    launch(one, dim3(rows, 2), data, rows * cols);
    launch(two, depth, data + 4, cols, n);
}

LAUNCHER(counted_loops)
{
    int64_t elements = 1;
    for (int i = 0; i < 3; i++) elements *= shape->sides[i];
    for (unsigned char i = 1; i < 3; i++) two<<<elements, i>>>(data + i * rows, elements, i * depth);
}

LAUNCHER(open_loops)
{
    for (int i = 0; i < (int)(depth % 8); i++) one<<<rows, 32>>>(data + i * cols, i * cols);
    one<<<1, 1>>>(data, 0);
}

LAUNCHER(chunks)
{
    if (rows < 0 || rows > 8 * 65535) return;
    for (int64_t start = 0; start < rows; start += 65535)
        two<<<dim3(1, std::min<int64_t>(rows - start, 65535)), 32>>>(data + start * cols, start, cols);
}

LAUNCHER(doubling)
{
    int threads = 32;
    while (threads < cols && threads < 1024) threads *= 2;
    one<<<rows, threads>>>(data, cols);
}

LAUNCHER(algorithms)
{
    int low = cols, high = depth;
    if (low > high) std::swap(low, high);
    two<<<std::min<int64_t>(rows, 65535), std::clamp(cols, 32, 1024)>>>(data, std::max({low, 1, high / 2}), min(depth, 9u));
}

LAUNCHER(arrays)
{
    std::array<int, 3> sides = {cols, (int)rows, 4};
    int product = 1;
    for (int side : sides) product *= side;
    one<<<sides[1], sides.size()>>>(data, product + sides.back());
}

LAUNCHER(vectors)
{
    std::vector<int64_t> sides = {rows, cols};
    sides.push_back(depth);
    two<<<sides[0], sides.size()>>>(data, sides[1] * sides.back(), 0);
}

static std::optional<int> limit_of(unsigned depth)
{
    if (depth % 3) return depth;
    return std::nullopt;
}

LAUNCHER(optionals)
{
    std::optional<int> limit = limit_of(depth);
    one<<<limit.value_or(cols), 32>>>(limit ? data : nullptr, limit.has_value() ? *limit + 1 : 0);
}

static std::tuple<dim3, int, size_t> configure(int64_t rows, int cols) { return {dim3(rows), cols / 2, cols * 4}; }

LAUNCHER(tuples)
{
    auto [grid, threads, bytes] = configure(rows, cols);
    std::pair<int, int64_t> pair = std::make_pair(rows, n);
    std::tie(cols, depth) = std::make_tuple(pair.first, threads);
    two<<<grid, depth, bytes>>>(data, pair.second, cols);
}

LAUNCHER(floats)
{
    if (cols < 1 || cols > 1 << 30) return;
    int blocks = ceil(cols / 256.0), rounded = ceilf((float)cols / 3), side = floor(sqrt((double)cols));
    one<<<blocks, side>>>(data, rounded);
    scaled<<<1, (int)std::ceil(std::log2(cols))>>>(1.0f / cols, shape->scale * rows, shape->scale < 0.5 ? cols : -1);
}

LAUNCHER(magic_divider)
{
    if (!depth) return;
    unsigned shift = 0;
    while (shift < 32 && 1u << shift < depth) shift++;
    one<<<1, shift>>>(data, (uint32_t)((1ull << 32) * ((1ull << shift) - depth) / depth + 1));
}

LAUNCHER(chosen_index) { one<<<shape->sides[shape->is_packed ? 2 : 1], 1>>>(data, cols); }

LAUNCHER(narrow_arguments) { scaled<<<1, 1>>>(rows, n, cols); }

LAUNCHER(builtins)
{
    int bytes;
    if (__builtin_mul_overflow(cols, 4, &bytes) || depth < 2) return;
    one<<<bytes, 32 - __builtin_clz(depth - 1)>>>(data, __builtin_expect(cols > 0, 1));
}

LAUNCHER(checked_arithmetic)
{
    int narrow;
    int64_t wide;
    size_t size;
    dim3 grid = {__builtin_add_overflow(cols, (int)rows, &narrow), __builtin_mul_overflow(cols, (int)n, &narrow)};
    dim3 block = {__builtin_mul_overflow(rows, cols, &wide), __builtin_mul_overflow(n, depth, &size)};
    two<<<grid, block, __builtin_add_overflow(n, size, &size)>>>(data, wide, narrow);
}

LAUNCHER(allocations)
{
    float *buffer;
    if (cudaMalloc(&buffer, cols * depth * sizeof(float)) != cudaSuccess) return;
    cudaMemset(buffer, 0, cols * 4);
    cudaMemcpy(buffer, data, (int)n, cudaMemcpyDeviceToDevice);
    one<<<rows, 32>>>(buffer + cols, cols);
    cudaFree(buffer);
}

LAUNCHER(devices)
{
    int multiprocessors;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    one<<<std::min<size_t>(divide_up(n, 256), multiprocessors * 8), 256>>>(data, n);
}

#include "hard_launchers.cuh"
