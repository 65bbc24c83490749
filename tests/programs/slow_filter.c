/* A dlfilter that makes any analysis last over a second. */
#include <perf/perf_dlfilter.h>
#include <unistd.h>

int start(void **data, void *context)
{
    usleep(1600000);
    return 0;
}
