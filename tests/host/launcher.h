// All launchers have the same parameters, so that one line of numbers can be given to any of them.
#ifndef CUWIDTH_TESTS_HOST_LAUNCHER_H
#define CUWIDTH_TESTS_HOST_LAUNCHER_H

#include <cstddef>
#include <cstdint>

enum class Kind { BYTE, SHORT, LONG, OTHER };

struct Shape {
    int64_t sides[3];
    Kind kind;
    bool is_packed;
    double scale;
};

struct Range {
    int *begin, *end;
};

// These are in mock_runtime.cpp, and so are not read.
void double_elsewhere(int *value);
void double_elsewhere(Range values);
void call_elsewhere(void (*function)(int *), int *value);

#define LAUNCHER(name)                                                                                                 \
    extern "C" void name(float *data, int64_t rows, int cols, unsigned depth, size_t n, const Shape *shape)

#endif
