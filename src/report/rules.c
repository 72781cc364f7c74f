#include "report/rules.h"

#include "base/strings.h"

const RuleGuide RULE_GUIDES[] = {
    {"index-overflow", "An index is computed in 32 bits and wraps",
     "An operation is as wide as its operands, whatever its result is assigned to.\n"
     "blockIdx, blockDim, threadIdx and int are 32 bits wide, so their products and\n"
     "sums wrap at 2^31 or 2^32. The kernel passes every small test, and on a large\n"
     "input touches the wrong element, skips work, stores a wrong number or never\n"
     "ends. Counters wrap too, in a loop and in an atomicAdd.\n",
     "    size_t i = blockIdx.x * blockDim.x + threadIdx.x;\n"
     "    if (i < n) data[i] = 0;\n",
     "    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
     "    if (i < n) data[i] = 0;\n"},
    {"index-truncation", "A 64-bit index or size is cut to 32 bits",
     "A 64-bit size, stride or index passes through a narrower variable, parameter,\n"
     "return type or cast. The interface accepts large values, and the kernel drops\n"
     "their upper half without a word. A byte, a short, __umul24 and a float cut an\n"
     "index sooner, and a signed low half spoils the upper half that it joins.\n",
     "    int from = index[i]; // index is const int64_t *\n"
     "    dst[i] = src[from];\n",
     "    int64_t from = index[i];\n"
     "    dst[i] = src[from];\n"},
    {"pointer-truncation", "An address loses its upper half",
     "Global addresses have 47 bits. One that is kept in a 32-bit integer, or masked\n"
     "with a 32-bit constant, points somewhere else. ~15u is 0x00000000fffffff0 once\n"
     "it is widened.\n",
     "    float4 *aligned = (float4 *)(((uintptr_t)p + 15) & ~15u);\n",
     "    float4 *aligned = (float4 *)(((uintptr_t)p + 15) & ~(uintptr_t)15);\n"},
    {"negative-offset", "A negative offset is read as a huge positive one",
     "An expression with one unsigned operand is unsigned, and threadIdx, blockIdx\n"
     "and blockDim are unsigned. An offset of -1 then becomes 4294967295 when it is\n"
     "added to a 64-bit pointer, and the access lands gigabytes away. A remainder or\n"
     "a bound takes it for that number too, as in (i - 1) % n and j < length - k.\n",
     "    float left = tile[threadIdx.x - 1];\n", "    float left = tile[(int)threadIdx.x - 1];\n"},
    {"misaligned-access", "A wide access is not aligned to its size",
     "A GPU loads and stores 2, 4, 8 or 16 bytes only at a multiple of that size.\n"
     "Casting a pointer to a wider type promises such an address. Where an offset or\n"
     "a row length breaks the promise, the launch dies with \"misaligned address\".\n",
     "    float4 v = reinterpret_cast<const float4 *>(x + row * cols)[i];\n",
     "    const float *p = x + row * cols + 4 * i;\n"
     "    float4 v = (uintptr_t)p % 16 == 0 ? *reinterpret_cast<const float4 *>(p)\n"
     "                                      : make_float4(p[0], p[1], p[2], p[3]);\n"},
    {"arch-mismatch", "The build has no code that runs on the target GPU",
     "Machine code runs only on GPUs of its own major version, and PTX only on its\n"
     "own or later ones; the suffixes a and f narrow both. With no image to run, a\n"
     "launch fails, cudaDeviceSynchronize still succeeds, and the data is unchanged.\n",
     "    nvcc -gencode arch=compute_80,code=sm_80 app.cu    # run on sm_90\n",
     "    nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 app.cu\n"},
    {"layout-mismatch", "A type is laid out differently on the host and the device",
     "Host and device code are compiled apart, and only the device pass defines\n"
     "__CUDA_ARCH__. A type that depends on it has two layouts, and the kernel reads\n"
     "its members from other bytes than the host wrote them to.\n",
     "    #ifdef __CUDA_ARCH__\n"
     "    typedef int Index;\n"
     "    #else\n"
     "    typedef long Index;\n"
     "    #endif\n"
     "    struct Job { Index count; float *data; };\n",
     "    typedef int64_t Index;\n"
     "    struct Job { Index count; float *data; };\n"},
    {"emulated-int64", "An index comes from a 64-bit division",
     "No GPU divides integers in one instruction, and for 64 bits it calls a routine.\n"
     "The compiler adds a short cut for small operands, but the test and the routine's\n"
     "registers remain. `cuwidth cost` says what the kernel stands to gain.\n",
     "    int64_t row = i / cols, col = i % cols;\n",
     "    // the host has checked that rows * cols <= UINT32_MAX\n"
     "    uint32_t row = (uint32_t)i / (uint32_t)cols, col = (uint32_t)i % (uint32_t)cols;\n"},
    {"accidental-fp64", "A double constant makes float arithmetic double",
     "0.1 is a double, so the float that meets it is converted, computed with as a\n"
     "double, and converted back. Most GPUs do each of these many times slower than\n"
     "float arithmetic. The repair changes the result's last bits.\n",
     "    x[i] = x[i] * 0.1 + 0.3;\n", "    x[i] = x[i] * 0.1f + 0.3f;\n"},
    {"unmerged-access", "Neighbouring accesses are made one by one",
     "One instruction moves up to 16 bytes, but only at a multiple of its size. The\n"
     "compiler merges neighbours when their type promises that alignment, and when no\n"
     "access between them may touch the same bytes.\n",
     "    struct Pair { float x, y; };\n", "    struct __align__(8) Pair { float x, y; };\n"},
    {"fma-contraction", "A difference of equal products is not zero",
     "An optimised build fuses one product of a * b - c * d into the subtraction, and\n"
     "rounds only the other. Equal products leave that rounding error, of either sign.\n"
     "A -G build fuses nothing, so it behaves differently.\n",
     "    float other = sqrtf(h * h - s * s);\n", "    float other = sqrtf(__fmul_rn(h, h) - __fmul_rn(s, s));\n"},
    {"unused-comment", "A cuwidth comment has no effect",
     "An `ignore` comment covers no finding, or an `assume` comment belongs to no\n"
     "kernel. Left in place, it misleads readers and may hide a later fault.\n",
     "    // cuwidth: ignore[index-overflow] rows are short\n"
     "    size_t at = (size_t)row * cols;\n",
     "    size_t at = (size_t)row * cols;\n"},
    {0},
};

static const char *const LEVEL_NAMES[] = {"note", "warning", "error", "never"};

const RuleGuide *rule_guide(const char *name)
{
    for (const RuleGuide *guide = RULE_GUIDES; guide->name; guide++)
        if (string_equals(guide->name, name)) return guide;
    return NULL;
}

const char *rule_name(Rule rule)
{
#define X(name, spelling) spelling,
    static const char *const NAMES[] = {RULES(X)};
#undef X
    return NAMES[rule];
}

const char *level_name(Level level)
{
    return LEVEL_NAMES[level];
}

const char *verdict_name(Verdict verdict)
{
    static const char *const NAMES[] = {"proved", "finding", "undecided", "skipped"};
    return NAMES[verdict];
}

bool level_parse(const char *name, Level *level)
{
    for (size_t i = 0; i < COUNT_OF(LEVEL_NAMES); i++) {
        if (!string_equals(name, LEVEL_NAMES[i])) continue;
        *level = (Level)i;
        return true;
    }
    return false;
}
