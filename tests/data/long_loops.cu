// Loops that `run --witness` must enter late, as replay did.
#include <cstdint>

extern "C" {

// The two loops have different numbers of trips.
__global__ void nest(char *x, int rows, int cols)
{
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++) x[r * cols + c] = 0;
}

__global__ void six_in_a_row(char *x, const char *y, size_t n)
{
    size_t i, sum = 0;
    for (i = 0; i < n; i++) sum += y[i];
    for (i = 0; i < n / 2; i++) sum += y[i];
    for (i = 0; i < n / 3; i++) sum += y[i];
    for (i = 0; i < n / 4; i++) sum += y[i];
    for (i = 0; i < n / 5; i++) sum += y[i];
    for (i = 0; i < n; i++) x[(unsigned)i] = sum;
}

// The whole loop is on one line of PTX, and does not start it.
__global__ void on_one_line(char *x, size_t n)
{
    asm volatile("{ .reg .pred p; .reg .b32 w; .reg .b64 i, a; mov.b64 i, 0; AGAIN: cvt.u32.u64 w, i; "
                 "cvt.u64.u32 a, w; add.s64 a, a, %0; st.u8 [a], 0; add.s64 i, i, 1; setp.lt.u64 p, i, %1; "
                 "@p bra AGAIN; }" ::"l"(x), "l"(n) : "memory");
}
}
