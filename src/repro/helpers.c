#include "repro/helpers.h"

typedef struct {
    HelperSet wanted_by;
    const char *text;
} HelperText;

#define ALWAYS (~(HelperSet)0)

static const HelperText HEADERS[] = {
    {HELPER_DEADLINE, "#include <chrono>"},
    {HELPER_MATHS, "#include <cmath>"},
    {ALWAYS, "#include <cstdint>\n#include <cstdio>\n#include <cstdlib>"},
    {HELPER_PUT | HELPER_COMPARE, "#include <cstring>"},
    {HELPER_DEADLINE, "#include <thread>"},
};

static const HelperText HELPERS[] = {
    {ALWAYS, "bool shows;\n"
             "int verdict() { puts(shows ? \"THE FAULT SHOWS\" : \"The fault does not show.\"); return shows; }"},
    {HELPER_MUST, "void must(cudaError_t e) {\n"
                  "    if (e) printf(\"Cannot go on: %s\\n\", cudaGetErrorString(e)), exit(shows ? verdict() : 2);\n"
                  "}"},
    {HELPER_ZEROS | HELPER_RECEIVED,
     "char *zeros(size_t n) { char *p; must(cudaMalloc(&p, n)); must(cudaMemset(p, 0, n)); return p; }"},
    {HELPER_FILL,
     "template <class T> __global__ void fill(char *p, size_t stride, size_t count, T first, int64_t step) {\n"
     "    for (size_t k = (size_t)blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {\n"
     "        T value = T(first + k * step);\n"
     "        memcpy(p + k * stride, &value, sizeof value);\n"
     "    }\n"
     "}"},
    {HELPER_PUT, "template <class T> void put(char *p, T value) { memcpy(p, &value, sizeof value); }"},
    {HELPER_DEADLINE, "void set_deadline(int seconds) {\n"
                      "    std::thread([=] {\n"
                      "        std::this_thread::sleep_for(std::chrono::seconds(seconds));\n"
                      "        printf(\"The kernel should end. It is still running after %d seconds.\\n\", seconds);\n"
                      "        shows = true, verdict(), fflush(stdout), _Exit(1);\n"
                      "    }).detach();\n"
                      "}"},
    {HELPER_FINISH,
     "void finish(cudaError_t launched) {\n"
     "    cudaError_t e = cudaDeviceSynchronize();\n"
     "    if (!e) return must(launched);\n"
     "    printf(\"The kernel should end with no error. It ended with: %s\\n\", cudaGetErrorString(e));\n"
     "    shows = true, exit(verdict());\n"
     "}"},
    {HELPER_EXPECT | HELPER_EXPECT_NEAR | HELPER_EXPECT_CHANGE | HELPER_RECEIVED,
     "template <class T> T get(char *p) { T v; must(cudaMemcpy(&v, p, sizeof v, cudaMemcpyDeviceToHost)); return v; "
     "}"},
    {HELPER_EXPECT, "template <class T> void expect(const char *name, char *p, long long right) {\n"
                    "    long long v = get<T>(p);\n"
                    "    printf(\"%s should be %lld. It is %lld.\\n\", name, right, v);\n"
                    "    shows |= v != right;\n"
                    "}"},
    {HELPER_EXPECT_NEAR,
     "template <class T> void expect_near(const char *name, char *p, double right, double tolerance) {\n"
     "    double v = get<T>(p);\n"
     "    printf(\"%s should be %.9g. It is %.9g.\\n\", name, right, v);\n"
     "    shows |= !(v >= T(right) - tolerance && v <= T(right) + tolerance);\n"
     "}"},
    {HELPER_EXPECT_CHANGE,
     "template <class T> void expect_change(const char *name, char *p, long long before) {\n"
     "    bool is_same = get<T>(p) == before;\n"
     "    printf(\"%s should be written. It is %s.\\n\", name, is_same ? \"as it was before\" : \"written\");\n"
     "    shows |= is_same;\n"
     "}"},
    {HELPER_COMPARE, "template <class T> void compare(const char *name, T value, const char *right) {\n"
                     "    char text[32];\n"
                     "    snprintf(text, sizeof text, value < T(1) ? \"%lld\" : \"%llu\", (long long)value);\n"
                     "    printf(\"%s should be %s. It is %s.\\n\", name, right, text);\n"
                     "    shows |= strcmp(text, right) != 0;\n"
                     "}"},
    {HELPER_ACCEPTED,
     "void accepted(const char *call, cudaError_t e) {\n"
     "    if (e != cudaErrorInvalidValue && e != cudaErrorInvalidConfiguration && e != cudaErrorMemoryAllocation)\n"
     "        must(e);\n"
     "    printf(\"%s should succeed. It gives: %s\\n\", call, cudaGetErrorString(e));\n"
     "    shows |= e != cudaSuccess;\n"
     "}"},
    {HELPER_EMPTY_KERNEL, "__global__ void empty() {}"},
    {HELPER_RECEIVED, "template <class T> __global__ void keep(T value, T *place) { *place = value; }\n"
                      "template <class T> T received(T value) {\n"
                      "    char *place = zeros(sizeof(T));\n"
                      "    keep<<<1, 1>>>(value, (T *)place);\n"
                      "    return must(cudaGetLastError()), get<T>(place);\n"
                      "}"},
};

void helpers_write_program(Listing *listing, HelperSet helpers, const Listing *body)
{
    listing_add(listing, "%s", "");
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++)
        if (HEADERS[i].wanted_by & helpers) listing_add(listing, "%s", HEADERS[i].text);
    listing_add(listing, "\nnamespace repro {");
    for (size_t i = 0; i < COUNT_OF(HELPERS); i++)
        if (HELPERS[i].wanted_by & helpers) listing_add(listing, "%s", HELPERS[i].text);
    listing_add(listing, "}\n\nint main() {\n%s    return repro::verdict();\n}", listing_text(body));
}
