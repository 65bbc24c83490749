/*
 * A line on standard error for work that lasts over a second, if that is a terminal. It has a
 * thread of its own, so that it also moves while one long step, such as reading debug info, runs.
 */
#pragma once

#include "session/session.h"

#include <pthread.h>
#include <semaphore.h>

/* All zeroes is one that is not running. */
struct progress {
    struct text label;
    const _Atomic u64 *done;
    u64 total;
    bool is_running;
    sem_t ended;
    pthread_t thread;
};

/* With a total of 0, only the time is shown. Nothing else may print until it is stopped. */
void progress_start(struct progress *progress, const char *label, const _Atomic u64 *done,
                    u64 total);

/* For a session's run. A stream gets none: it goes at its writer's pace, which has the terminal. */
void progress_follow_session(struct progress *progress, const struct session *session);

/* Erases the line. */
void progress_stop(struct progress *progress);

#define AUTO_PROGRESS CLEANUP(progress_stop) struct progress
