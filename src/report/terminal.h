// Text from the user's files, made safe to print and measured in a terminal's columns.
// Every text report prints names and source lines through it.
#ifndef CUWIDTH_REPORT_TERMINAL_H
#define CUWIDTH_REPORT_TERMINAL_H

#include "base/arena.h"

// Tabs become four blanks. Characters that would steer the terminal or reorder the line become U+FFFD; newlines stay.
const char *terminal_text(Arena *arena, const char *text);
// The columns that the result of terminal_text takes, whatever the locale.
int terminal_width(const char *text);

#endif
