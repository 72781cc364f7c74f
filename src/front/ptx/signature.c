#include "front/ptx/signature.h"

#include <inttypes.h>

// Damaged DWARF can describe a struct that holds itself.
enum { DEEPEST_TYPE = 256 };

// The member that covers a byte. An empty base class shares its offset with the next member, and has no scalar.
static const SourceMember *member_at(const SourceType *type, uint64_t offset)
{
    for (uint32_t i = type->member_count; i-- > 0;) {
        const SourceMember *member = &type->members[i];
        bool is_empty = member->type->kind == SOURCE_STRUCT && !member->type->member_count;
        if (!is_empty && offset >= member->offset && offset - member->offset < member->type->bytes) return member;
    }
    return NULL;
}

bool source_scalar_at(Arena *arena, const SourceType *type, uint64_t offset, SourceScalar *scalar)
{
    *scalar = (SourceScalar){.path = ""};
    for (int depth = 0; depth < DEEPEST_TYPE && type && offset - scalar->offset < type->bytes; depth++) {
        uint64_t within = offset - scalar->offset;
        if (type->kind == SOURCE_STRUCT) {
            const SourceMember *member = member_at(type, within);
            if (!member) return false;
            if (member->name) scalar->path = arena_format(arena, "%s.%s", scalar->path, member->name);
            scalar->offset += member->offset;
            type = member->type;
        } else if (type->kind == SOURCE_ARRAY) {
            if (!type->target->bytes) return false;
            scalar->element_bytes = type->target->bytes;
            scalar->element = within / scalar->element_bytes;
            scalar->elements = type->bytes / scalar->element_bytes;
            scalar->path = arena_format(arena, "%s[%" PRIu64 "]", scalar->path, scalar->element);
            scalar->offset += scalar->element * scalar->element_bytes;
            type = type->target;
        } else {
            scalar->type = type;
            return type->kind != SOURCE_UNKNOWN;
        }
    }
    return false;
}
