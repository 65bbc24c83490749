/* Metrics, from the cells of a tally. */
#include "count/tally.h"

#include <math.h>

static struct formula_input input_of(const struct tally *tally, const struct metric *metric,
                                     size_t input, u32 place)
{
    /* There is one clock for all places. In metrics, times are in seconds. */
    if (tool_event_named(metric->formula.events.items[input]) == TOOL_DURATION)
        return (struct formula_input){tally->elapsed ? (double)tally->elapsed / NS_PER_SECOND : NAN,
                                      1};
    struct formula_input sum = {0};
    bool counted = false;
    vec_each (source, &metric->sources[input]) {
        const struct tally_event *event = &tally->events.items[*source];
        struct cell cell = tally_cell(tally, *source, place);
        counted |= cell_was_counted(cell);
        sum.value += cell.value * (event->tool                   ? 1e-9
                                   : metric->takes_scaled_counts ? event->scale
                                                                 : 1);
        sum.sources++;
    }
    sum.value = counted ? sum.value : NAN;
    return sum;
}

struct metric_result tally_evaluate(const struct tally *tally, const struct metric *metric,
                                    u32 place)
{
    const struct formula *formula = &metric->formula;
    AUTO_FREE struct formula_input *inputs =
        alloc_array(struct formula_input, formula->events.count + 1);
    AUTO_FREE double *values = alloc_array(double, formula->steps.count);
    for (size_t i = 0; i < formula->events.count; i++)
        inputs[i] = input_of(tally, metric, i, place);
    formula_run(formula, inputs, values);
    double value = values[metric->value_step] * metric->scale;
    double threshold = metric->has_threshold ? values[metric->threshold_step] : NAN;
    return (struct metric_result){isnan(value) ? NAN : value, isnan(threshold) ? VERDICT_NONE
                                                              : threshold      ? VERDICT_HIGH
                                                                               : VERDICT_FINE};
}

void tally_anchor(const struct tally *tally, struct metric *metric)
{
    /* A tool's event has a line in only one of the places, so it comes last. */
    u64 best = UINT64_MAX;
    for (size_t input = 0; input < metric->needed; input++)
        vec_each (source, &metric->sources[input]) {
            const struct tally_event *event = &tally->events.items[*source];
            u64 rank = (u64)(event->tool != TOOL_NONE) << 32 | event->head;
            best = MIN(best, rank);
        }
    metric->anchor = best == UINT64_MAX ? 0 : (u32)best;
}
