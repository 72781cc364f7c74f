#include "compare/inquiry.h"

const LaunchRecord *inquiry_trial(Inquiry *inquiry, int side, TrialRequest request)
{
    return side_trial(inquiry->arena, &inquiry->sides[side], request);
}

SourcePlace shown_place(Arena *arena, SourcePlace place)
{
    if (*place.file) place.file = path_for_user(arena, place.file);
    return place;
}

void inquiry_conclude(Inquiry *inquiry, const char *cause, const SourcePlace *place, const char *message,
                      const char *fix)
{
    Difference *difference = &inquiry->difference;
    if (place && *place->file) difference->place = shown_place(inquiry->arena, *place);
    difference->cause = cause;
    difference->message = message;
    difference->fix = fix;
}
