#include "driver/host_links.h"

#include "base/digest.h"
#include "front/load/demangle.h"

// All that a unit reads are in memory at once. A name with more candidates is too common to tell by, so none is read.
enum { MOST_CANDIDATES = 32, MOST_MEMBERS_READ = 48 };

// A question is such as "defines ggml_nrows", "defines alloc ggml_cuda_pool" or "uses launch_scale".
#define DEFINES "defines"
#define USES "uses"

static IndexList find_candidates(Arena *arena, HostPool *pool, const Unit *unit, const char *question)
{
    StringList words = string_split(arena, question, " ");
    if (!unit->group || unit->group->members.count < 2 || words.count < 2) return (IndexList){0};
    const Mentions *mentions = host_pool_mentions(pool, unit->group);
    IndexList found = string_equals(words.items[0], USES)
                          ? mentions_users(arena, mentions, words.items[1])
                          : mentions_definers(arena, mentions, words.items[1], words.count > 2 ? words.items[2] : "");
    uint32_t kept = 0;
    FOR_EACH (member, found)
        if (*member != unit->member) found.items[kept++] = *member;
    found.count = kept;
    return found;
}

static const char *describe_candidates(Arena *arena, const Unit *unit, IndexList candidates)
{
    if (candidates.count > MOST_CANDIDATES) return "too many";
    StringList parts = {0};
    FOR_EACH (member, candidates) STRINGS_ADD(arena, parts, unit_identity(arena, &unit->group->members.items[*member]));
    return parts.count ? digest_of_text(arena, strings_join(arena, parts, "\n")) : "";
}

bool host_searches_hold(HostPool *pool, const Unit *unit, NamedTextList searches)
{
    bool holds = true;
    for (uint32_t i = 0; i < searches.count && holds; i++) {
        Arena scratch = {0};
        IndexList candidates = find_candidates(&scratch, pool, unit, searches.items[i].name);
        holds = string_equals(searches.items[i].text, describe_candidates(&scratch, unit, candidates));
        arena_release(&scratch);
    }
    return holds;
}

static IndexList search(HostLinks *links, const char *question)
{
    Arena *arena = &links->arena;
    uint32_t place = names_find(links->questions, question, strlen(question));
    if (place != NO_INDEX) return links->candidates.items[place];
    if (links->is_frozen) return (IndexList){0};
    Arena scratch = {0};
    IndexList found = find_candidates(&scratch, links->pool, links->unit, question), kept = {0};
    FOR_EACH (member, found) LIST_PUSH(arena, kept, *member);
    *names_slot(arena, &links->questions, question, strlen(question)) = links->searches.count;
    LIST_PUSH(arena, links->candidates, kept);
    LIST_PUSH(arena, links->searches,
              (NamedText){arena_format(arena, "%s", question),
                          arena_format(arena, "%s", describe_candidates(&scratch, links->unit, found))});
    arena_release(&scratch);
    return kept;
}

static HostUnit open_member(HostLinks *links, uint32_t member)
{
    const Unit *unit = &links->unit->group->members.items[member];
    uint32_t place = names_find(links->members, &member, sizeof member);
    if (place != NO_INDEX) return (HostUnit){links->taken.items[place]->gimple, unit->directory};
    if (links->is_frozen || links->taken.count == MOST_MEMBERS_READ) return (HostUnit){0};
    const CompiledHost *host = host_pool_take(links->pool, unit, COMPILE_ALWAYS);
    *names_slot(&links->arena, &links->members, &member, sizeof member) = links->taken.count;
    LIST_PUSH(&links->arena, links->taken, host);
    if (host->problem) LIST_PUSH(&links->arena, links->unread, member);
    return (HostUnit){host->gimple, unit->directory};
}

const char *host_links_problem(const HostLinks *links, uint32_t member)
{
    return links->taken.items[names_find(links->members, &member, sizeof member)]->problem;
}

static const char *last_word(Arena *arena, const char *start, const char *end)
{
    const char *word = end;
    while (word > start && is_in_name(word[-1])) word--;
    return arena_text(arena, word, (size_t)(end - word));
}

// "pool" for ns::pool::alloc; "" if there is none, or if it is a template's instance.
static const char *scope_of(Arena *arena, const char *symbol, const char *name)
{
    const char *full = demangle(arena, symbol), *end = strstr(full, arena_format(arena, "::%s", name));
    return end ? last_word(arena, full, end) : "";
}

// An operator or a destructor is not called by its name, so a mention of its class stands for it.
static const char *make_question(Arena *arena, const char *verb, const char *symbol, const char *name)
{
    const char *scope = scope_of(arena, symbol, name);
    if (*name == '~' || !string_equals(last_word(arena, name, name + strlen(name)), name) || strchr(name, ' '))
        return string_equals(verb, USES) ? arena_format(arena, USES " %s", scope) : "";
    return arena_format(arena, "%s %s %s", verb, name, string_equals(verb, USES) ? "" : scope);
}

static bool defines(GimpleUnit *unit, const char *symbol)
{
    uint32_t index = gimple_find(unit, symbol);
    return index == NO_INDEX ? gimple_global(unit, symbol) != NULL
                             : gimple_function(unit, index)->linkage != GIMPLE_INTERNAL;
}

// A build may hold several programs. If two files define the symbol, it is not known which one this unit is linked to.
static HostUnit find_only_definer(HostLinks *links, IndexList candidates, const char *symbol)
{
    HostUnit definer = {0};
    const char *path = NULL;
    FOR_EACH (member, candidates) {
        HostUnit other = open_member(links, *member);
        const char *other_path = links->unit->group->members.items[*member].path;
        if (!other.unit || !defines(other.unit, symbol) || (path && string_equals(path, other_path))) continue;
        if (path) return (HostUnit){0};
        definer = other;
        path = other_path;
    }
    return definer;
}

static HostUnit find_definer(void *context, const char *symbol, const char *name)
{
    HostLinks *links = context;
    Arena scratch = {0};
    IndexList candidates = search(links, make_question(&scratch, DEFINES, symbol, name));
    HostUnit definer =
        candidates.count > MOST_CANDIDATES ? (HostUnit){0} : find_only_definer(links, candidates, symbol);
    arena_release(&scratch);
    return definer;
}

// A unit that exports the same symbol belongs to another program.
static bool find_callers(void *context, Arena *arena, const char *symbol, const char *name, HostUnitList *units)
{
    HostLinks *links = context;
    IndexList candidates = search(links, make_question(arena, USES, symbol, name));
    if (candidates.count > MOST_CANDIDATES) return false;
    bool are_all_read = true;
    FOR_EACH (member, candidates) {
        HostUnit other = open_member(links, *member);
        are_all_read &= other.unit != NULL;
        if (!other.unit) continue;
        uint32_t own = gimple_find(other.unit, symbol);
        if (own == NO_INDEX || gimple_function(other.unit, own)->linkage == GIMPLE_INLINE)
            LIST_PUSH(arena, *units, other);
    }
    return are_all_read;
}

bool host_links_may_be_used(HostLinks *links, const char *name)
{
    return search(links, arena_format(&links->arena, USES " %s", name)).count;
}

HostLinker host_links_linker(HostLinks *links)
{
    return (HostLinker){links, find_definer, find_callers};
}

void host_links_begin(HostLinks *links, HostPool *pool, const Unit *unit)
{
    *links = (HostLinks){.pool = pool, .unit = unit};
}

void host_links_end(HostLinks *links)
{
    FOR_EACH_POINTER (host, links->taken) host_pool_give_back(links->pool, host);
    arena_release(&links->arena);
}
