/* Stored counts, as text or as a recording, through metrics and into every form of output. */
#include "count/counts_file.h"
#include "count/stored_metrics.h"
#include "fuzz.h"
#include "ui/count_text.h"

struct trial {
    struct tally tally;
    struct metric_plan plan;
    const struct tables *tables;
    size_t rounds;
};

static struct error *print(void *context)
{
    struct trial *trial = context;
    struct stored_request request = {"IPC", {TOPDOWN_ANY, 1, true}};
    if (!trial->rounds++ && !error_discard(stored_metrics_plan(&trial->plan, &trial->tally,
                                                               trial->tables, &request, NULL)))
        metric_plan_truncate(&trial->plan, 0, 0);
    for (int style = 0; style < 7 && trial->rounds < 4; style++) {
        struct count_printer printer = {
            {style % 3, " ", .metric_only = style >= 3, .tree = style == 6},
            &trial->tally,
            &trial->plan.metrics,
            trial->tables};
        count_printer_add(&printer, &(struct run_facts){.subject = ""});
        check(!strchr(text_string(&printer.out), '\033'));
        text_free(&printer.out);
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static struct tables *tables;
    if (!tables)
        check(!tables_load(tables = tables_new("GenuineIntel-6-97-2"), NULL));
    struct trial trial = {.tables = tables};
    struct round_handler handler = {&trial, print};
    struct reader *reader = NULL;
    if (size && error_discard(reader_open(&(struct reader_input){"input", .memory = {data, size}},
                                          NULL, &reader))) {
        error_free(
            stat_file_read(reader, &(struct stat_reading_options){0}, &trial.tally, handler, NULL));
        reader_close(reader);
    } else {
        error_free(
            counts_file_read((struct span){data, size}, "input", &trial.tally, handler, NULL));
    }
    metric_plan_free(&trial.plan);
    tally_free(&trial.tally);
    return 0;
}
