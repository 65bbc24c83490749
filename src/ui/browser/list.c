#include "ui/browser/list.h"

#define SIDE_STEP 10

static size_t row_count(const struct list *list)
{
    return MAX(screen_height(), list->first_row + 2) - list->first_row - 1;
}

void list_draw(struct list *list)
{
    size_t rows = row_count(list);
    list->cursor = MIN(list->cursor, MAX(list->count, 1) - 1);
    list->top = MIN(list->top, MAX(list->count, rows) - rows);
    list->top = MAX(MIN(list->top, list->cursor) + rows, list->cursor + 1) - rows;
    AUTO_TEXT line = {0};
    for (size_t row = 0; row < rows; row++) {
        size_t index = list->top + row;
        line.size = 0;
        enum look look =
            index < list->count ? list->format(list->context, index, &line) : LOOK_PLAIN;
        screen_put(list->first_row + row, text_string(&line), list->skipped_columns, look,
                   list->count && index == list->cursor);
    }
}

bool list_move(struct list *list, int key)
{
    size_t page = row_count(list), last = MAX(list->count, 1) - 1;
    switch (key) {
    case PRESS_UP:
        list->cursor -= MIN(list->cursor, 1);
        return true;
    case PRESS_DOWN:
        list->cursor = MIN(list->cursor + 1, last);
        return true;
    case PRESS_PAGE_UP:
        list->cursor -= MIN(list->cursor, page);
        list->top -= MIN(list->top, page);
        return true;
    case PRESS_PAGE_DOWN:
    case ' ':
        list->cursor = MIN(list->cursor + page, last);
        list->top += page;
        return true;
    case PRESS_HOME:
    case PRESS_END:
        list->cursor = key == PRESS_HOME ? 0 : last;
        return true;
    case PRESS_LEFT:
    case '[':
        list->skipped_columns -= MIN(list->skipped_columns, SIDE_STEP);
        return true;
    case PRESS_RIGHT:
    case ']':
        list->skipped_columns += SIDE_STEP;
        return true;
    default:
        return false;
    }
}

void list_go(struct list *list, size_t index)
{
    if (index < list->top || index >= list->top + row_count(list))
        list->top = index - MIN(index, row_count(list) / 2);
    list->cursor = index;
}

static enum look format_word(void *context, size_t index, struct text *out)
{
    text_format(out, " %s", ((const words *)context)->items[index]);
    return LOOK_PLAIN;
}

static size_t run(struct screen *screen, const char *title, const words *lines, const char *hint)
{
    struct list list = {format_word, (void *)lines, lines->count, .first_row = 1};
    for (;;) {
        screen_put(0, title, 0, LOOK_HEADING, false);
        list_draw(&list);
        screen_put(screen_height() - 1, hint, 0, LOOK_BAR, false);
        int key = screen_key(screen, -1);
        if (key == PRESS_ENTER)
            return list.cursor;
        if (key == 'q' || key == PRESS_ESCAPE || key == PRESS_LEAVE)
            return lines->count;
        list_move(&list, key);
    }
}

size_t list_choose(struct screen *screen, const char *title, const words *choices)
{
    return run(screen, title, choices, "ENTER chooses, ESC goes back");
}

void list_show_text(struct screen *screen, const char *title, const char *text)
{
    AUTO_WORDS lines = {0};
    size_t width = MAX(screen_width(), 3) - 2;
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *space = length > width ? memrchr(text, ' ', width) : NULL;
        length = space ? (size_t)(space - text) : length;
        vec_push(&lines, alloc_substring(text, length));
        text += length + !!text[length];
    }
    run(screen, title, &lines, "ESC goes back");
}
