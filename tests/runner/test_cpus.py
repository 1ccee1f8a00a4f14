import os

import pytest

from sphinxcontrib_relayviz.runner import available_cpus
from sphinxcontrib_relayviz.runner.cpus import cgroup_quotas

V1_PERIOD = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/a/b", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "50000 100000\n"}, [1]),
        ("2:cpu,cpuacct:/docker/x", {**V1_PERIOD, "cpu,cpuacct/cpu.cfs_quota_us": "300000\n"}, [3]),
        ("2:cpu,cpuacct:/", {**V1_PERIOD, "cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, []),
        ("3:memory:/", {}, []),
    ],
)
def test_quotas(project, membership, files, quotas):
    for file, text in {**files, "membership": membership}.items():
        project.write(file, text)
    assert list(cgroup_quotas(project.root / "membership", project.root)) == quotas


def test_affinity_limits_the_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {5}, raising=False)
    assert available_cpus() == 1
