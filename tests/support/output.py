"""Parsers for the text that report and script print."""

import collections


def rows(report):
    """The lines of a report that are not comments, each split at blanks."""
    return [line.split() for line in report.splitlines() if line.strip() and line[0] != "#"]


def symbol_counts(tool, *arguments):
    """Samples by the name of the sampled function."""
    lines = tool("script", "-G", "-F", "ip,sym", *arguments).stdout.splitlines()
    return collections.Counter(line.split(None, 1)[1].strip() for line in lines if line.strip())


def stacks(tool, *arguments):
    """For each sample, the names in its stack, innermost first."""
    text = tool("script", "-F", "tid,ip,sym", *arguments).stdout
    samples = [block.strip("\n").splitlines()[1:] for block in text.split("\n\n") if block.strip()]
    return [[line.split(None, 1)[1].removesuffix(" (inlined)") for line in s] for s in samples]


def share_reaching(all_stacks, name):
    assert all_stacks
    return sum(name in stack for stack in all_stacks) / len(all_stacks)
