/*
 * The whole terminal as a title, a list and a status line. Only screen.c knows ncurses, and it
 * spells out the control characters of whatever it is given.
 */
#pragma once

#include "base/text.h"
#include "base/words.h"

/* How long a live view waits for a key, in milliseconds. */
#define LIVE_WAIT 100

/* Other keys are their characters. */
enum key {
    NO_KEY = 0, /* time has passed, or the terminal has a new size */
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_UP = 256,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_BACKSPACE,
    PRESS_HELP,
    PRESS_LEAVE, /* Ctrl-C; and for ever once the terminal is gone or `must_leave` is set */
};

enum look { LOOK_PLAIN, LOOK_HOT, LOOK_WARM, LOOK_SOURCE, LOOK_BAR, LOOK_HEADING };

struct screen {
    void *terminal, *input;
    const _Atomic bool *must_leave; /* may be NULL */
    bool has_color;
    bool is_utf8, is_leaving;
};

/* Whether there is a terminal to draw on and to read keys from. */
bool screen_is_available(void);

struct error *screen_open(struct screen *screen) MUST_USE;
void screen_close(struct screen *screen);

size_t screen_height(void);
size_t screen_width(void);

/* Fills a row with the text, less its first `skipped` columns. */
void screen_put(size_t row, const char *text, size_t skipped, enum look look, bool is_chosen);

/* Shows what was put. A negative wait, in milliseconds, lasts until something happens. */
int screen_key(struct screen *screen, int wait);

/* Asks for a line in the last row. Returns false if the user gives up. */
bool screen_ask(struct screen *screen, const char *question, struct text *answer);
