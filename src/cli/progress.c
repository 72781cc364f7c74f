#include "cli/progress.h"

#include "base/file.h"
#include "report/terminal.h"
#include "run/channel.h"

enum { BAR_WIDTH = 24 };

static const double SECONDS_BETWEEN_DRAWINGS = 0.1;

void progress_draw(void *context, const Progress *progress)
{
    ProgressBar *bar = context;
    double now = seconds_now();
    if (now < bar->next_drawing && !progress->may_pause) return;
    bool is_first = bar->next_drawing == 0;
    bar->next_drawing = now + SECONDS_BETWEEN_DRAWINGS;
    if (is_first && !progress->may_pause) return;
    char cells[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) cells[i] = i < (int)(progress->share_done * BAR_WIDTH) ? '=' : ' ';
    Arena arena = {0};
    const char *name = terminal_text(&arena, path_name(progress->path));
    // Wrapping is off while the line is written, so that a narrow terminal cuts it.
    (void)fprintf(stderr, "\r\033[?7l[%s] %u/%u files, %llu kernels: %.*s\033[K\033[?7h", cells, progress->units_done,
                  progress->unit_count, (unsigned long long)progress->kernels_done, (int)strcspn(name, "\n"), name);
    arena_release(&arena);
    bar->is_drawn = true;
}

void progress_erase(const ProgressBar *bar)
{
    if (bar->is_drawn) (void)fputs("\r\033[K", stderr);
}
