#include "cmd/filtered_run.h"

#include <stdio.h>

struct filter_gate {
    struct gate gate;
    struct dlfilter *dlfilter;
    bool shares_stdout;
};

static struct error *flush_stdout(void)
{
    return fflush(stdout) || ferror(stdout) ? error_errno("cannot write to standard output") : NULL;
}

/* A filter prints through stdio, so what comes before its text must be in that same buffer. */
static bool admits(struct gate *gate, struct worker *worker, const struct observation *observation)
{
    struct filter_gate *self = (struct filter_gate *)gate;
    if (worker->out->size && self->shares_stdout) {
        (void)fwrite(worker->out->data, 1, worker->out->size, stdout);
        worker->out->size = 0;
    }
    bool keeps = false;
    if (!gate->error)
        gate->error = dlfilter_judge(self->dlfilter, worker, observation, &keeps);
    return keeps;
}

static struct error *emit(UNUSED void *context, struct span text)
{
    (void)fwrite(text.data, 1, text.size, stdout);
    return flush_stdout();
}

struct error *filtered_run(struct session *session, const struct consumer *wanted,
                           struct dlfilter *dlfilter, bool shares_stdout)
{
    struct filter_gate gate = {{admits}, dlfilter, shares_stdout};
    struct consumer consumer = *wanted;
    consumer.gate = &gate.gate;
    if (shares_stdout)
        consumer.emit = emit;
    struct error *error = dlfilter_start(dlfilter);
    if (!error)
        error = session_run(session, &consumer);
    error = error_first(error, dlfilter_stop(dlfilter));
    return error_first(error, flush_stdout());
}
