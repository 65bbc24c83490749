from support.examples import tracepoint_format


def seeds():
    yield tracepoint_format("a", 1, '"%s\\"", __print_symbolic(REC->pid / 2, {4 / 2, "x"})')
    yield tracepoint_format("a", 1, "\"%c\", (REC->comm[0] ? '(' : 0)")
