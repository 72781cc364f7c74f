// Reads a source's host code as `cuwidth check` does, and prints the calls that it predicts, in the form of
// mock_runtime.cpp and for the same input. A byte of padding is `..`, a value that is not predicted is `??`, and a
// launch that was not followed is `.*`. A first word says whether the call is made "surely", "perhaps", or by a
// "looping" trip if the loop gets that far.
#include <stdlib.h>

#include "driver/host_reading.h"
#include "host/terms/evaluate.h"

enum { MOST_TRIPS = 16 };

#define BUFFER wide_power(46)

typedef struct {
    Arena *arena;
    const HostCode *code;
    const HostKernel *kernels;
    const HostCall *call;
    TermSlice slice;
    Wide *inputs;
    TermValue *values;
    bool is_in_loop;
} Prediction;

static void require(bool holds, const Error *error)
{
    if (holds) return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static TermValue value_of(const Prediction *prediction, Term term)
{
    return prediction->values[slice_position(&prediction->slice, term)];
}

// The bits that the mock receives. Returns false if they are not known.
static bool predict_bits(const Prediction *prediction, const HostValue *value, Wide *bits)
{
    TermValue result = value_of(prediction, value->term);
    *bits = result.machine;
    if (value->use == USE_POINTER) {
        TermValue is_null = value_of(prediction, value->is_null);
        *bits = is_null.machine ? 0 : BUFFER + *bits;
        if (is_null.machine || is_null.is_unknown) result = is_null;
    } else if (term_node(&prediction->code->terms, value->term)->type.is_float && value->bytes == sizeof(float)) {
        float single = (float)term_double(*bits);
        memcpy(bits, &single, sizeof single);
    }
    return !result.is_unknown && !result.is_undefined;
}

static const char *byte_text(const Prediction *prediction, uint32_t index, const SourceType *type, uint64_t offset)
{
    SourceScalar scalar;
    if (!source_scalar_at(prediction->arena, type, offset, &scalar)) return "..";
    FOR_EACH (value, prediction->call->values) {
        Wide bits;
        if (value->use != USE_ARGUMENT && value->use != USE_POINTER) continue;
        if (value->index == index && value->offset == scalar.offset && predict_bits(prediction, value, &bits))
            return arena_format(prediction->arena, "%02x", (uint8_t)(bits >> 8 * (offset - scalar.offset)));
    }
    return "??";
}

// It must confirm the values, and refuse them with the first changed.
static bool replay_agrees(const Prediction *prediction)
{
    const HostCall *call = prediction->call;
    Wide *numbers = ARENA_NEW(prediction->arena, Wide, call->values.count), bits;
    for (uint32_t i = 0; i < call->values.count; i++) {
        if (!predict_bits(prediction, &call->values.items[i], &bits)) return true;
        numbers[i] = value_of(prediction, call->values.items[i].term).machine;
    }
    if (!host_replay(prediction->code, call, prediction->inputs, numbers)) return false;
    numbers[0] += wide_power(64);
    return !host_replay(prediction->code, call, prediction->inputs, numbers);
}

static void print_call(const Prediction *prediction, bool is_certain)
{
    const HostCall *call = prediction->call;
    const HostKernel *kernel = call->kernel == NO_INDEX ? NULL : &prediction->kernels[call->kernel];
    printf("%s %s",
           !is_certain              ? "perhaps"
           : prediction->is_in_loop ? "looping"
                                    : "surely",
           kernel ? kernel->symbol : call->callee);
    FOR_EACH (value, call->values) {
        Wide bits;
        if (value->use != USE_ARGUMENT && value->use != USE_POINTER)
            printf(" %s", predict_bits(prediction, value, &bits) ? wide_text(bits).text : "??");
    }
    for (uint32_t i = 0; kernel && i < kernel->signature.parameter_count; i++) {
        const SourceType *type = kernel->signature.parameters[i].type;
        for (uint64_t j = 0; j < type->bytes; j++) printf("%s%s", j ? "" : " ", byte_text(prediction, i, type, j));
    }
    puts(!is_certain || replay_agrees(prediction) ? "" : " but the replay differs");
}

static void print_if_made(const Prediction *prediction)
{
    slice_evaluate(&prediction->slice, prediction->inputs, prediction->values);
    bool is_certain = true;
    FOR_EACH (condition, prediction->call->conditions) {
        TermValue truth = value_of(prediction, *condition);
        if (truth.is_unknown || truth.is_undefined)
            is_certain = false;
        else if (!truth.machine)
            return;
    }
    print_call(prediction, is_certain);
}

// Tries each trip of each loop around the call, from the slice's input `first` on.
static void print_trips(Prediction *prediction, uint32_t first)
{
    for (uint32_t i = first; i < prediction->slice.inputs.count; i++) {
        uint32_t input = prediction->slice.inputs.items[i];
        const HostInput *trip = &prediction->code->terms.inputs.items[input];
        if (trip->kind != HOST_TRIP) continue;
        prediction->is_in_loop = true;
        for (Wide number = trip->range.low; number <= wide_min(trip->range.high, MOST_TRIPS); number++) {
            prediction->inputs[input] = number;
            print_trips(prediction, i + 1);
        }
        return;
    }
    print_if_made(prediction);
}

static void predict_call(Prediction *prediction, const HostCall *call)
{
    LIST(Term) roots = {0};
    FOR_EACH (condition, call->conditions) LIST_PUSH(prediction->arena, roots, *condition);
    FOR_EACH (value, call->values) {
        LIST_PUSH(prediction->arena, roots, value->term);
        if (value->use == USE_POINTER) LIST_PUSH(prediction->arena, roots, value->is_null);
    }
    const char *reason = call->kernel == NO_INDEX ? NULL : prediction->code->incomplete[call->kernel];
    if (reason) printf("perhaps %s .*, since %s\n", prediction->kernels[call->kernel].symbol, reason);
    prediction->call = call;
    prediction->is_in_loop = false;
    prediction->slice = term_slice(prediction->arena, &prediction->code->terms, roots.items, roots.count);
    prediction->values = ARENA_NEW(prediction->arena, TermValue, prediction->slice.order.count);
    print_trips(prediction, 0);
}

// The words are `name=value`. The runtime's statuses and the device have their usual values. Nothing is predicted from
// any other input, such as the result of a function that was not read.
static Wide input_value(const Terms *terms, HostInput *input, StringList words)
{
    FOR_EACH_POINTER (word, words) {
        const char *rest = string_after(word, input->name);
        if (!rest || *rest != '=') continue;
        long double number = strtold(rest + 1, NULL);
        return term_node(terms, input->term)->type.is_float ? term_bits((double)number) : (Wide)number;
    }
    bool is_usual = input->kind == HOST_DEVICE || string_after(input->name, "status of ");
    if (!is_usual && input->kind != HOST_TRIP) input->kind = HOST_UNKNOWN;
    return input->usual;
}

static void predict_line(const HostCode *code, const HostKernel *kernels, const char *line)
{
    Arena arena = {0};
    StringList words = string_split(&arena, line, " ");
    Prediction prediction = {&arena, code, kernels, .inputs = ARENA_NEW(&arena, Wide, code->terms.inputs.count)};
    FOR_EACH (input, code->terms.inputs)
        prediction.inputs[input - code->terms.inputs.items] = input_value(&code->terms, input, words);
    FOR_EACH (call, code->calls)
        if (string_equals(code->entries.items[call->entry].name, words.items[0])) predict_call(&prediction, call);
    puts("end");
    arena_release(&arena);
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    Error error = {"usage: predict_calls SOURCE [NVCC_FLAG...] <CASES"};
    Bytes cases;
    require(count > 1 && file_read_descriptor(&arena, 0, "the cases", &cases, &error), &error);
    StringList inputs = {0};
    LoadOptions options = {0};
    STRINGS_ADD(&arena, inputs, arguments[1]);
    strings_append_table(&arena, &options.flags, (const char *const *)arguments + 2);
    const Unit *unit = units_expand(&arena, inputs, &options).items;
    OpenUnit *open = unit_open(unit, &error);
    LoadedModule module;
    require(open && unit_next_module(open, &arena, &module, &error) == NEXT_MODULE, &error);

    HostPool *pool = host_pool_open(&arena, NULL);
    HostReading reading = {0};
    host_reading_begin(&reading, pool, unit, NULL);
    host_reading_run(&reading, &module, NULL);
    require(reading.code, &(Error){"the host code was not read"});
    StringList lines = string_split(&arena, cases.data, "\n");
    FOR_EACH_POINTER (line, lines) predict_line(reading.code, reading.request.kernels, line);

    host_reading_end(&reading);
    host_pool_close(pool);
    unit_close(open);
    arena_release(&arena);
    return 0;
}
