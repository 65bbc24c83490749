#include "stepper.h"

#include "perfdata/features.h"

#include <fcntl.h>

#define ATTR_SIZE 128

struct event *output_add_event(struct output *output, const struct perf_event_attr *attr,
                               const char *name)
{
    struct event *event = NULL;
    struct perf_event_attr complete = *attr;
    complete.size = ATTR_SIZE;
    complete.sample_id_all = complete.exclude_kernel = complete.exclude_hv = true;
    complete.exclude_guest = true;
    error_free(recording_add_event(output->recording,
                                   (struct span){(const u8 *)&complete, ATTR_SIZE}, &event));
    recording_add_id(output->recording, event, event->index + 1);
    recording_name_event(output->recording, event, name);
    return event;
}

void output_set_string(struct output *output, unsigned feature, const char *string)
{
    AUTO_TEXT section = {0};
    feature_write_string(&section, string);
    recording_set_feature(output->recording, feature, text_span(&section));
}

struct error *output_begin(struct output *output)
{
    const u32 cpu_counts[] = {2, 2};
    const char *path = output->settings->output;
    output_set_string(output, FEATURE_ARCH, "x86_64");
    output_set_string(output, FEATURE_CPUID, "GenuineIntel,6,143,8");
    recording_set_feature(output->recording, FEATURE_NRCPUS,
                          (struct span){(const u8 *)cpu_counts, sizeof(cpu_counts)});
    output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output->fd < 0)
        return error_errno("cannot create %s", path);
    const u64 conversion[] = {TIME_SHIFT, TIME_MULTIPLIER, TIME_ZERO, 0, 0, true};
    size_t start = record_begin(&output->records, RECORD_TIME_CONV, 0);
    text_bytes(&output->records, conversion, sizeof(conversion));
    record_end(&output->records, start);
    return writer_open(&(struct writer_options){output->fd, path}, output->recording,
                       &output->writer);
}

struct error *output_flush_records(struct output *output)
{
    struct span records = text_span(&output->records);
    output->records.size = 0;
    return writer_add(output->writer, records);
}

void output_describe(struct output *output, const struct event *event)
{
    const struct stepped_run *run = output->run;
    struct record_stamp stamp = {event, {run->pid, run->pid, .id = event->index + 1}};
    vec_each (thread, &run->threads)
        comm_record_encode(&output->records,
                           &(struct comm_record){run->pid, thread->tid, run->name}, 0, &stamp);
    vec_each (mapping, &run->mappings) {
        stamp.origin.time = mapping->tsc ? time_of(mapping->tsc) : 0;
        mmap_record_encode(&output->records, &mapping->mmap, PERF_RECORD_MMAP2,
                           PERF_RECORD_MISC_USER, &stamp);
    }
}
