/* The config of an intel_pt event: what it is by default, and what the processor allows. */
#pragma once

#include "base/text.h"
#include "pmu/selection.h"

static inline bool selector_is_on(const struct selector *selector, const char *pmu_name)
{
    return selector->pmu && string_equals(selector->pmu->name, pmu_name);
}

static inline bool selector_is_tracer(const struct selector *selector)
{
    return selector_is_on(selector, "intel_pt") || selector_is_on(selector, "intel_bts");
}

/* Appends terms, each followed by a comma, that the user's own then override. */
void intel_pt_default_terms(struct pmu *pmu, struct text *terms);

struct error *intel_pt_check(const struct selector *selector) MUST_USE;
