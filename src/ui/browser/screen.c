#define NCURSES_WIDECHAR 1

#include "ui/browser/screen.h"

#include "export/clean_text.h"
#include "ui/output.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE_WAIT 50
#define LONGEST_WAIT 200

static FILE *open_keyboard(void)
{
    FILE *keyboard = fopen("/dev/tty", "re");
    return keyboard || !isatty(STDIN_FILENO) ? keyboard : fdopen(dup(STDIN_FILENO), "r");
}

bool screen_is_available(void)
{
    FILE *keyboard = output_is_terminal(STDOUT_FILENO) ? open_keyboard() : NULL;
    if (keyboard)
        fclose(keyboard);
    return keyboard;
}

struct error *screen_open(struct screen *screen)
{
    setlocale(LC_CTYPE, "");
    screen->is_utf8 = string_equals(nl_langinfo(CODESET), "UTF-8");
    screen->input = open_keyboard();
    screen->terminal = screen->input ? newterm(NULL, stdout, screen->input) : NULL;
    if (!screen->terminal)
        return error_new("cannot draw on a terminal of the kind '%s'; set TERM, or add --stdio",
                         getenv("TERM"));
    raw();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_WAIT);
    if (screen->has_color && has_colors() && start_color() == OK && use_default_colors() == OK) {
        init_pair(LOOK_HOT, COLOR_RED, -1);
        init_pair(LOOK_WARM, COLOR_GREEN, -1);
        init_pair(LOOK_SOURCE, COLOR_CYAN, -1);
    }
    return NULL;
}

void screen_close(struct screen *screen)
{
    if (screen->terminal) {
        endwin();
        delscreen(screen->terminal);
    }
    if (screen->input)
        fclose(screen->input);
    *screen = (struct screen){0};
}

size_t screen_height(void)
{
    return (size_t)MAX(LINES, 1);
}

size_t screen_width(void)
{
    return (size_t)MAX(COLS, 1);
}

void screen_put(size_t row, const char *text, size_t skipped, enum look look, bool is_chosen)
{
    AUTO_TEXT clean = {0};
    text_clean(&clean, text);
    if (move((int)row, 0) == ERR)
        return;
    attrset(is_chosen || look == LOOK_BAR ? A_REVERSE
            : look == LOOK_HEADING        ? A_BOLD
                                          : COLOR_PAIR(look));
    size_t column = 0, end = skipped + screen_width();
    for (const char *at = text_string(&clean); column < end;) {
        wchar_t character = L' ';
        size_t length = *at ? mbrtowc(&character, at, MB_CUR_MAX, &(mbstate_t){0}) : 0;
        bool is_known = length <= MB_CUR_MAX && wcwidth(character) >= 0;
        at += length <= MB_CUR_MAX ? length : 1;
        character = is_known ? character : L'?';
        size_t next = column + (size_t)wcwidth(character);
        if (column >= skipped && next <= end)
            addnwstr(&character, 1);
        else if (next > skipped)
            addch(' ');
        column = next;
    }
}

static int translate(int key)
{
    static const int pairs[][2] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
        {0x7f, PRESS_BACKSPACE},    {'\b', PRESS_BACKSPACE},
        {KEY_ENTER, PRESS_ENTER},   {'\r', PRESS_ENTER},
        {KEY_F(1), PRESS_HELP},     {CONTROL('c'), PRESS_LEAVE},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == key)
            return pairs[i][1];
    if (key == CONTROL('z'))
        kill(0, SIGTSTP);
    if (key == CONTROL('l'))
        clearok(stdscr, true);
    return key < KEY_MIN ? key : NO_KEY;
}

int screen_key(struct screen *screen, int wait)
{
    int key = ERR;
    for (bool is_first = true; key == ERR && (is_first || wait < 0); is_first = false) {
        struct pollfd keyboard = {fileno(screen->input)};
        screen->is_leaving |=
            poll(&keyboard, 1, 0) > 0 || (screen->must_leave && *screen->must_leave);
        if (screen->is_leaving)
            return PRESS_LEAVE;
        timeout(wait < 0 ? LONGEST_WAIT : wait);
        key = getch();
    }
    key = key == ERR ? NO_KEY : translate(key);
    screen->is_leaving = key == PRESS_LEAVE;
    return key;
}

bool screen_ask(struct screen *screen, const char *question, struct text *answer)
{
    for (answer->size = 0;;) {
        AUTO_FREE char *line = alloc_format("%s%s_", question, text_string(answer));
        screen_put(screen_height() - 1, line, MAX(strlen(line), screen_width()) - screen_width(),
                   LOOK_HEADING, false);
        int key = screen_key(screen, -1);
        if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == PRESS_LEAVE)
            return key == PRESS_ENTER;
        while (key == PRESS_BACKSPACE && answer->size &&
               (answer->data[--answer->size] & 0xc0) == 0x80)
            continue;
        if (key == CONTROL('u'))
            answer->size = 0;
        if (key >= ' ' && key < PRESS_UP)
            text_char(answer, (char)key);
    }
}
