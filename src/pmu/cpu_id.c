#include "pmu/cpu_id.h"

#include "base/words.h"
#include "pmu/cpu_model.h"

#include <regex.h>
#include <strings.h>

#define MIDR_REVISION UINT64_C(0xf0000f) /* the major number is the higher field */
#define LONGEST_PATTERN 200

const char *cpu_id_override(void)
{
    const char *chosen = getenv("PERF_CPUID");
    return chosen && *chosen ? chosen : NULL;
}

char *cpu_id_from_model(const char *model_id)
{
    AUTO_WORDS parts = {0};
    words_split(&parts, model_id, ",");
    u64 model, stepping;
    if (parts.count != 4 || !parse_u64(parts.items[2], &model) ||
        !parse_u64(parts.items[3], &stepping))
        return alloc_string(model_id);
    return alloc_format("%s-%s-%" PRIX64 "-%" PRIX64, parts.items[0], parts.items[1], model,
                        stepping);
}

char *cpu_id_current(void)
{
    if (cpu_id_override())
        return cpu_id_from_model(cpu_id_override());
    CLEANUP(cpu_model_free) struct cpu_model model = cpu_model_read();
    return cpu_id_from_model(model.id ? model.id : "");
}

bool cpu_id_is_midr(const char *id)
{
    u64 number;
    return strncasecmp(id, "0x", 2) == 0 && parse_u64(id, &number);
}

/* Patterns come from files, and these constructs can make the regex library run for ever. */
static bool is_tame(const char *pattern)
{
    size_t repeats = 0;
    for (const char *at = pattern; *at; at++) {
        if (strchr("*+?", *at) &&
            (++repeats > 4 || (at > pattern && strchr("*+?)", at[-1]) && *at != '?')))
            return false;
    }
    return strlen(pattern) <= LONGEST_PATTERN && !strpbrk(pattern, "{\\^$");
}

bool cpu_id_matches(const char *pattern, const char *id)
{
    if (cpu_id_is_midr(pattern) && cpu_id_is_midr(id)) {
        u64 wanted = strtoull(pattern, NULL, 16), actual = strtoull(id, NULL, 16);
        return (wanted & ~MIDR_REVISION) == (actual & ~MIDR_REVISION) &&
               (actual & MIDR_REVISION) >= (wanted & MIDR_REVISION);
    }
    /* Compiling is slow, and most rows of a map file differ in their plain beginning. */
    size_t plain = strcspn(pattern, "([.*+?|");
    if (!is_tame(pattern) || (strchr("([", pattern[plain]) && strncasecmp(pattern, id, plain) != 0))
        return false;
    AUTO_FREE char *whole = alloc_format("^(%s)(-[0-9A-F]+)?$", pattern);
    regex_t regex;
    if (regcomp(&regex, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB))
        return false;
    bool matches = regexec(&regex, id, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}
