#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/process.h"
#include "front/host/dump_flags.h"
#include "front/host/gimple.h"

// A location's path can hold what the dump's own syntax does.
#define SOURCE_NAME "a [é] \"b\" = (c).cpp"

typedef struct {
    Arena arena;
    const char *folder;
    Bytes dump, object;
    GimpleUnit *unit;
} Compiled;

static const char *compiler;

static int compile(void **state)
{
    static Compiled compiled;
    Arena *arena = &compiled.arena;
    Error error;
    *state = &compiled;
    assert_non_null(compiled.folder = folder_make_temporary(arena, &error));
    assert_true(file_write(path_join(arena, compiled.folder, SOURCE_NAME),
                           file_contents(arena, "tests/data/host/forms.cpp"), &error));
    Command command = {.directory = compiled.folder};
    STRINGS_ADD(arena, command.arguments, process_find_program(arena, compiler), "-std=c++17", "-c", SOURCE_NAME, "-o",
                "object", GIMPLE_FLAGS, (GIMPLE_DUMP_OPTION "dump"));
    ProcessResult result;
    assert_true(process_run(arena, &command, &result, &error));
    if (result.status) fail_msg("%s", result.output.data);
    compiled.dump = file_contents(arena, path_join(arena, compiled.folder, "dump"));
    compiled.object = file_contents(arena, path_join(arena, compiled.folder, "object"));
    assert_non_null(compiled.unit = gimple_open(compiled.dump, compiled.object, &error));
    return 0;
}

static int clean_up(void **state)
{
    Compiled *compiled = *state;
    gimple_close(compiled->unit);
    folder_remove(compiled->folder);
    arena_release(&compiled->arena);
    return 0;
}

static const GimpleFunction *function_of(const Compiled *compiled, const char *symbol)
{
    assert_int_not_equal(gimple_find(compiled->unit, symbol), NO_INDEX);
    return gimple_function(compiled->unit, gimple_find(compiled->unit, symbol));
}

static const GimpleBody *body_of(const Compiled *compiled, const char *symbol)
{
    return gimple_body(compiled->unit, gimple_find(compiled->unit, function_of(compiled, symbol)->symbol));
}

// "i64", "u8e" for an enum, or "*const Shape{40}".
static void print_type(FILE *out, const GimpleType *type)
{
    for (; type->kind == GIMPLE_POINTER; type = type->target) fputs(type->is_reference ? "&" : "*", out);
    if (type->is_const) fputs("const ", out);
    if (type->kind == GIMPLE_AGGREGATE) fprintf(out, "%s{%u}", type->name, (unsigned)type->bytes);
    if (type->bits)
        fprintf(out, "%c%u%s", type->kind == GIMPLE_FLOAT ? 'f' : "ui"[type->is_signed], type -> bits,
                type -> is_enum ? "e" : "");
}

// A register is "name:type", a variable in memory "name@type", and a dereference "^".
static void print_operand(FILE *out, const GimpleBody *body, const GimpleOperand *operand)
{
    if (operand->is_address) fputs("&", out);
    if (operand->kind == GIMPLE_NUMBER) fputs(wide_text(operand->number).text, out);
    if (operand->kind == GIMPLE_REAL) fprintf(out, "%g", operand->real);
    if (operand->kind == GIMPLE_SYMBOL) fputs(operand->symbol, out);
    if (operand->kind == GIMPLE_OPAQUE) fputs("?", out);
    if (operand->kind == GIMPLE_VARIABLE) {
        const GimpleVariable *variable = &body->variables.items[operand->variable];
        fprintf(out, "%s%c", operand->variable == body->result ? "result" : variable->name,
                "@:"[variable->is_register]);
        print_type(out, variable->type);
    }
    FOR_EACH (step, operand->steps) {
        fputs((const char *[]){".", "[", "^", " part"}[step->kind], out);
        if (step->name) fprintf(out, "%s%s", step->name, step->is_overlaid ? " overlaid" : "");
        if (step->bytes) fprintf(out, "+%d", (int)step->bytes);
        if (!step->index) continue;
        print_operand(out, body, step->index);
        fputs("]", out);
    }
}

static void print_statement(FILE *out, const GimpleBody *body, const GimpleStatement *statement)
{
    static const char *const CODES[GIMPLE_UNKNOWN + 1] = {
        "",     "cast ", "neg ", "not ",    "abs ",  "add ",       "sub ",  "mul ",   "div ", "rem ",
        "shl ", "shr ",  "and ", "or ",     "xor ",  "min ",       "max ",  "eq ",    "ne ",  "lt ",
        "le ",  "gt ",   "ge ",  "choose ", "real ", "imaginary ", "call ", "unknown"};
    print_operand(out, body, &statement->result);
    fprintf(out, "%s%s", statement->result.kind == GIMPLE_NOTHING ? "" : " = ", CODES[statement->code]);
    FOR_EACH (operand, statement->operands) {
        if (operand != statement->operands.items) fputs(", ", out);
        print_operand(out, body, operand);
    }
    fputs("; ", out);
}

static void print_block(FILE *out, const GimpleBody *body, const GimpleBlock *block)
{
    fprintf(out, "b%d: ", (int)(block - body->blocks.items));
    FOR_EACH (phi, block->phis) {
        print_operand(out, body, &(GimpleOperand){.kind = GIMPLE_VARIABLE, .variable = phi->variable});
        FOR_EACH (incoming, phi->incoming) fprintf(out, " from b%u", incoming->from);
        fputs("; ", out);
    }
    FOR_EACH (statement, block->statements) print_statement(out, body, statement);
    fputs((const char *[]){"", "if ", "switch ", "return ", "stop; "}[block->ending], out);
    if (block->last.operands.count) print_statement(out, body, &block->last);
    FOR_EACH (one, block->cases)
        fprintf(out, "%s to %s b%u; ", wide_text(one->low).text, wide_text(one->high).text, one->block);
    if (block->next != NO_INDEX) fprintf(out, "goto b%u; ", block->next);
    if (block->otherwise != NO_INDEX) fprintf(out, "else b%u; ", block->otherwise);
}

static void reads_statements(void **state)
{
    static const char *const CASES[][2] = {
        {"arithmetic", ":i64 = min a:i64, 3; :i64 = neg :i64; :u32 = shr b:u32, 2; :i32 = cast :u32;"},
        {"arithmetic", ":i64 = div :i64, :i64; :i64 = not a:i64; :i64 = rem :i64, 5;"},
        {"fields", ":i32 = cast kind:u8e; :i64 = shape:*const Shape{40}^.strides[:i32];"},
        {"fields", ":i32 = shape:*const Shape{40}^.rows;"},
        {"fields", ":i32 = shape:*const Shape{40}^.flags overlaid;"},
        {"typedefs", ":i16 = call &_ZNK3BoxIsE3getEv, &a@Box{2};"},
        {"typedefs", ":i64 = b:*Box{8}^.value; :u1 = gt :i64, 0;"},
        {"reals", ":f64 = mul x:f64, 1.5e+10; :f64 = sub :f64, inf;"},
        {"unordered", ":u1 = unknown;"},
        {"overflows", "call &.MUL_OVERFLOW, a:i64, a:i64; :i64 = real :; product@i64 = :i64; :i64 = imaginary :;"},
        {"addressed", "p:*i32 = &n@i32; :i32 = p:*i32^+8;"},
        {"punned", "x@f32 part = :u32;"},
        {"calls", "f:* = &_Z9elsewherei; g:* = hook;"},
        {"calls", ":i32 = call ?, v:*Virtual"},
        {"strings", "call :*, ?, 7; :*const i8 = 0;"},
        {"assembly", "b:i32 = unknown; c:i32 = unknown;"},
        {"homonyms", "i:i32 from b1 from b2; if le i:i32, 3; goto b2; else b4; b4: i:u16 = 0;"},
        {"cases", "switch n:u32; 1 to 4 b2; 4000000000 to 4000000000 b3; else b4;"},
        {"cases", "b3: call &abort; stop;"},
        {"throws", ":i32 = call &_Z9elsewherei, n:i32; goto b2;"},
        {"throws", "call &__cxa_throw, :*, &_ZTIi, 0; stop;"},
        {"_Z7staticsv", "f:* = &_Z"},
        {"_Z7staticsv", ":i32 = _ZL5local;"},
        {"_Z5namedv", "result:&Owner{8}^.size = 4;"},
        {"_Z9forwardedv", "result:&Owner{8}^ = call &_Z5namedv;"},
        {"_Z3sumIJisEEiDpT_", ".__args#1 = args#1:i16;"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const GimpleBody *body = body_of(*state, CASES[i][0]);
        assert_non_null(body);
        char text[4096] = "";
        FILE *out = fmemopen(text, sizeof text - 1, "w");
        FOR_EACH (block, body->blocks) print_block(out, body, block);
        fclose(out);
        if (!strstr(text, CASES[i][1])) fail_msg("%s lacks `%s`:\n%s", CASES[i][0], CASES[i][1], text);
    }
    assert_null(body_of(*state, "jumps"));
}

static void lists_functions(void **state)
{
    Compiled *compiled = *state;
    const GimpleFunction *calls = function_of(compiled, "calls"), *hidden = function_of(compiled, "_ZL6hiddeni");
    assert_string_equal(strings_join(&compiled->arena, calls->callees, " "), "_Z6sharedi");
    assert_string_equal(strings_join(&compiled->arena, calls->references, " "), "_Z9elsewherei");
    assert_int_equal(calls->linkage, GIMPLE_EXPORTED);
    assert_int_equal(hidden->linkage, GIMPLE_INTERNAL);
    assert_int_equal(function_of(compiled, "_Z6sharedi")->linkage, GIMPLE_INLINE);
    assert_true(hidden->is_in_data && !calls->is_in_data);
    assert_string_equal(hidden->place.file, SOURCE_NAME);
    assert_ptr_equal(hidden->place.file, calls->place.file);
    assert_int_equal(hidden->place.line, 11);
    assert_string_equal(function_of(compiled, "_ZN5OwnerC1Ev")->symbol, "_ZN5OwnerC2Ev");
    assert_string_equal(function_of(compiled, "_ZN7InlinedC1Ev")->name, "Inlined");
    assert_string_equal(function_of(compiled, "_Z3sumIJisEEiDpT_")->name, "sum");
    assert_string_equal(function_of(compiled, "_ZZ3sumIJisEEiDpT_ENKUlvE_clEv")->name, "operator()");
    assert_int_equal(gimple_find(compiled->unit, "_Z9elsewherei"), NO_INDEX);
}

static const char *describe_global(Compiled *compiled, const char *symbol)
{
    const GimpleGlobal *global = gimple_global(compiled->unit, symbol);
    if (!global) return "none";
    const char *text = global->is_constant ? "const" : "variable";
    FOR_EACH (datum, global->data)
        text = arena_format(&compiled->arena, "%s %s=%s", text, datum->path,
                            datum->symbol ? datum->symbol : wide_text(datum->number).text);
    return text;
}

static void reads_initial_values(void **state)
{
    assert_string_equal(describe_global(*state, "TRAITS"),
                        "const [0].size=-4 [0].is_packed=1 [0].convert=_ZL6hiddeni "
                        "[1].name=0 [1].size=1099511627776 [1].is_packed=0 [1].convert=_Z9elsewherei");
    assert_string_equal(describe_global(*state, "grid"), "variable [0][0]=1 [0][1]=2 [1][0]=3 [1][1]=4");
    assert_string_equal(describe_global(*state, "zeros"), "variable .rows=0 .strides[0]=0 .strides[1]=0 .strides[2]=0");
    assert_string_equal(describe_global(*state, "large"), "none");
    assert_string_equal(describe_global(*state, "hook"), "none");
}

static void refuses_other_forms(void **state)
{
    static const char *const DUMPS[] = {"define void @f() {\n}\n", ";; Function f\n",
                                        ";; Function f (f, funcdef_no=0, decl_uid=1)\nvoid f ()\n{\n  <bb 2> :\n}\n"};
    const Compiled *compiled = *state;
    Error error;
    for (size_t i = 0; i < COUNT_OF(DUMPS); i++) {
        assert_null(gimple_open((Bytes){DUMPS[i], strlen(DUMPS[i])}, compiled->object, &error));
        assert_non_null(strstr(error.message, "gcc's dump"));
    }
    assert_null(gimple_open(compiled->dump, compiled->dump, &error));
    assert_non_null(strstr(error.message, "ELF"));
}

// A statement that is missing would make all that follows it wrong.
static void gives_no_body_that_is_cut_short(void **state)
{
    const Compiled *compiled = *state;
    const char *start = strstr(compiled->dump.data, ";; Function cases"), *end = strstr(start, "\n}\n");
    for (const char *cut = start; cut <= end + strlen("\n}"); cut++) {
        Error error;
        GimpleUnit *unit = gimple_open((Bytes){start, (size_t)(cut - start)}, compiled->object, &error);
        assert_int_equal(unit && gimple_function_count(unit) && gimple_body(unit, 0), cut == end + strlen("\n}"));
        gimple_close(unit);
    }
}

// host_runtime_test.py says so if there is no second gcc.
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_statements),
        cmocka_unit_test(lists_functions),
        cmocka_unit_test(reads_initial_values),
        cmocka_unit_test(refuses_other_forms),
        cmocka_unit_test(gives_no_body_that_is_cut_short),
    };
    compiler = "g++";
    int failures = cmocka_run_group_tests(tests, compile, clean_up);
    if ((compiler = getenv("NEWEST_GXX"))) failures += cmocka_run_group_tests(tests, compile, clean_up);
    return failures;
}
