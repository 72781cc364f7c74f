#include "compare/inquiry.h"

const LaunchRecord *inquiry_trial(Inquiry *inquiry, int side, TrialRequest request)
{
    return side_trial(inquiry->arena, &inquiry->sides[side], request);
}

FileLine shown_place(Arena *arena, FileLine place)
{
    return *place.file ? (FileLine){path_for_user(arena, place.file), place.line} : (FileLine){"", 0};
}

void inquiry_conclude(Inquiry *inquiry, const char *cause, const FileLine *place, const char *message, const char *fix)
{
    Difference *difference = &inquiry->difference;
    if (place && *place->file) difference->place = shown_place(inquiry->arena, *place);
    difference->cause = cause;
    difference->message = message;
    difference->fix = fix;
}
