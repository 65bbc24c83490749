/* A dlfilter that keeps no sample. */
int filter_event(void *data, const void *sample, void *ctx);

int filter_event(void *data, const void *sample, void *ctx)
{
    (void)data, (void)sample, (void)ctx;
    return 1;
}
