/*
 * An expression made ready to run: other metrics are written out in it, constants are folded, and
 * branches that this machine never takes are gone, so the events that remain are the ones to count.
 */
#pragma once

#include "metric/expression.h"
#include "pmu/tables.h"

/* What an expression can ask about the machine that it is for. */
struct machine_facts {
    void *context;
    /* `name` is in lower case, without the #. */
    struct error *(*literal)(void *context, const char *pmu, const char *name, double *value);
    bool (*has_event)(void *context, const char *pmu, const char *event);
};

struct formula_step {
    enum operation operation;
    double number;
    u32 operands[3]; /* earlier steps; for an event, its place in `events` */
};

/* All zeroes is an empty one. */
struct formula {
    VEC(struct formula_step) steps;
    words events;
    words left_out; /* events whose terms count as 0, because has_event denied them */
};

/* Appends an expression of a metric for `pmu`, which may be NULL. `result` is its last step. */
struct error *formula_add(struct formula *formula, const char *expression, const char *pmu,
                          const struct tables *tables, const struct machine_facts *facts,
                          u32 *result) MUST_USE;

struct formula_input {
    double value;
    double sources; /* how many PMUs it was summed from */
};

/* Gives each step's value. `inputs` follows `events`. */
void formula_run(const struct formula *formula, const struct formula_input *inputs, double *values);

void formula_free(struct formula *formula);
