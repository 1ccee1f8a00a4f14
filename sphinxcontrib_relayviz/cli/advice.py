"""The runner and the pipeline advise in terms of conf.py. This says the same in terms of flags."""

import re

_REWORDINGS = (
    (r"relayviz_environments\['default'\]", "--python"),
    (r"in relayviz_environments(, and choose it with :env:)?", "with --python"),
    (r' To build from a cache, set relayviz_execute = "cached"\.', ""),
    (r"sys\.path in conf\.py", "PYTHONPATH"),
    (r"its :timeout: or relayviz_timeout", "--timeout"),
    (r"relayviz_layout_timeout", "--layout-timeout"),
    (r"set relayviz_dot to", "give --dot"),
    (r", or (lower relayviz_jobs|give it :no-graph:)", ""),
    (r"the option focus or function", "--focus or --function"),
    (r"(?<= ):(var|compare|passes):", r"--\1"),
    (
        r"\b([Tt]he|A) block(?=('s last| (was|ended|crashed|called|defines|has no|as a))\b)",
        r"\1 model",
    ),
    (r"Build again\.", "Run it again."),
)


def for_the_command_line(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message
