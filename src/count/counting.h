/* Counts the selected events while a workload runs, or until something says stop. */
#pragma once

#include "capture/control.h"
#include "capture/workload.h"
#include "count/stat_file.h"

#include <sys/resource.h>

struct counting_options {
    struct selection selection;
    struct target_options target;
    struct control control;
    char **command;                        /* or NULL */
    u64 interval, interval_count, timeout; /* times are in nanoseconds; each may be 0 */
    bool no_inherit, all_user, all_kernel;
    enum breakdown breakdown;
    unsigned cache_level;
    bool is_raw, merges_cores, keeps_pmus_apart;
    size_t first_hidden; /* events from here on are only for default metrics; 0 for none */
    bool records;
    const char *record_path; /* NULL for the usual place */
    char **command_line;
};

struct counting_hooks {
    void *context;
    struct error *(*opened)(void *context); /* once the tally has its events */
    struct error *(*interval)(void *context);
    void (*announce)(const char *lines);
};

struct process_times {
    u64 user, system, switches;
};

/* Set the first three members, and leave the rest zero. */
struct counting {
    struct counting_options *options;
    struct counting_hooks hooks;
    struct notices *notices;

    struct tally tally;
    struct workload workload;
    struct target target;
    struct counters counters;
    struct stat_writer *writer;
    struct process_times workload_usage; /* once it has ended */
    bool workload_was_stopped;           /* by sear */
    int stop_signal;

    /* Private. */
    size_t event_count; /* the selection may have one more, which times the chosen CPUs */
    u64 start_time;
    struct process_times usage_before;
    VEC(struct process_times) times_before; /* for each thread or CPU */
    VEC(struct reading) readings;
};

/* One run. Afterwards the tally holds all of it. It may be called again. */
struct error *counting_run(struct counting *counting) MUST_USE;

/* Completes the recording, if there is one. */
struct error *counting_finish(struct counting *counting) MUST_USE;
void counting_free(struct counting *counting);

/* The steps of a run. */
struct error *counting_open(struct counting *counting) MUST_USE;
void counting_start_clocks(struct counting *counting);
void counting_read(struct counting *counting, u64 elapsed);

/* Whether the kernel's count of an event is 0 only for lack of a privilege. */
bool counter_is_blind(const struct counter *counter);

/* Whether the workload's resource usage stands in for such a count. */
bool counting_uses_usage(const struct counting *counting, const struct counter *counter);
