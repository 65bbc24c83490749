/* What Android's simpleperf adds to the format. */
#pragma once

#include "perfdata/recording.h"

enum {
    SIMPLEPERF_RECORD_FIRST = 32769,
    SIMPLEPERF_RECORD_EVENT_ID = 32774,
    SIMPLEPERF_RECORD_TRACING_DATA = 32777,
    SIMPLEPERF_RECORD_LAST = 32778,
};

enum {
    SIMPLEPERF_FEATURE_FILES = 128,
    SIMPLEPERF_FEATURE_META_INFO = 129,
    SIMPLEPERF_FEATURE_FILES2 = 132,
    SIMPLEPERF_FEATURE_LAST = 134,
};

static inline bool record_is_simpleperfs(const struct record *record)
{
    return record->type >= SIMPLEPERF_RECORD_FIRST && record->type <= SIMPLEPERF_RECORD_LAST;
}

static inline bool feature_is_simpleperfs(unsigned feature)
{
    return feature >= SIMPLEPERF_FEATURE_FILES && feature <= SIMPLEPERF_FEATURE_LAST;
}

/* Names the events from the META_INFO section. */
void simpleperf_name_events(struct recording *recording);

/* Takes the ids of events that were opened after the header was written. */
void simpleperf_add_ids(struct recording *recording, const struct record *record);
