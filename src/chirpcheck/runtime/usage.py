"""What this process has used, together with the children that it has waited for."""

import resource


def usages() -> list[resource.struct_rusage]:
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in usages())


def peak_memory_bytes() -> int:
    return 1024 * max(usage.ru_maxrss for usage in usages())


def children_cpu_seconds() -> float:
    usage = usages()[1]
    return usage.ru_utime + usage.ru_stime
