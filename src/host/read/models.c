#include "host/read/models.h"

#include <fnmatch.h>

static const FunctionModel *find_in(const FunctionModel *table, const char *name)
{
    for (; table->pattern; table++)
        if (*table->pattern == *name && fnmatch(table->pattern, name, 0) == 0) return table;
    return NULL;
}

const FunctionModel *model_find(const char *name, bool is_users)
{
    static const FunctionModel *const TABLES[] = {CUDA_MODELS, STANDARD_MODELS};
    const char *builtin = string_after(name, "__builtin_");
    const FunctionModel *model = find_in(GGML_MODELS, name);
    if (!model) model = find_in(TORCH_MODELS, name);
    for (size_t i = 0; i < COUNT_OF(TABLES) && !model && !is_users; i++)
        model = find_in(TABLES[i], builtin ? builtin : name);
    return model;
}

Term model_of_cell(HostReader *reader, HostCell cell, const GimpleType *type)
{
    Term value = torch_cell(reader, cell);
    if (value == NO_TERM) value = ggml_cell(reader, cell);
    return value == NO_TERM ? standard_cell(reader, cell, type) : value;
}
