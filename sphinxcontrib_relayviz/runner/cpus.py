"""How many processes can really run at once."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def available_cpus() -> int:
    """The CPUs that this process may use, within its container's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cpus or 1, *cgroup_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def cgroup_quotas(membership: Path, mount: Path) -> Iterator[int]:
    """The quota, in whole CPUs, of each control group around this process."""
    try:
        groups = [line.split(":", 2) for line in membership.read_text().splitlines()]
    except (OSError, ValueError):
        return
    for _, controllers, name in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = mount / controllers / level
            with suppress(OSError, ValueError):  # No such file, or the quota is "max".
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0:
                    yield math.ceil(quota / period)
