/* A scrolling list that fills the screen between its headings and the status line. */
#pragma once

#include "ui/browser/screen.h"
#include "ui/color.h"

static inline enum look look_of_percent(double percent)
{
    enum text_color color = percent_color(percent);
    return color == COLOR_RED ? LOOK_HOT : color == COLOR_GREEN ? LOOK_WARM : LOOK_PLAIN;
}

struct list {
    enum look (*format)(void *context, size_t index, struct text *out);
    void *context;
    size_t count, cursor, top, skipped_columns;
    size_t first_row;
};

void list_draw(struct list *list);

/* Returns whether the key is one that moves. */
bool list_move(struct list *list, int key);

/* Puts the cursor on a line; one that is out of sight goes to the middle. */
void list_go(struct list *list, size_t index);

/* Returns the index that the user chose, or the number of choices. */
size_t list_choose(struct screen *screen, const char *title, const words *choices);

/* Lines of text, wrapped, until the user has seen enough. */
void list_show_text(struct screen *screen, const char *title, const char *text);
