"""How a job's inputs name environment variables: one by one, by a prefix, or all at once."""

import re
from collections.abc import Iterable, Mapping

#: The whole environment. No variable can have this name.
ALL = "="
#: At the end of a name, as in ``TORCH_*``: every variable that starts so, and is not ambient.
WILDCARD = "*"

#: These describe the shell, the terminal, the machine, the CI run or how much to log. They differ
#: from one build to the next, and many libraries read them, but no model is made from them.
_AMBIENT = re.compile(
    r"""
    _ | PATH(EXT)? | HOME(DRIVE|PATH)? | (OLD)?PWD | SHELL | SHLVL | HOSTNAME | MAKE\w* | MFLAGS
    | USER(NAME|PROFILE)? | L(OG)?NAME | TE?MP(DIR)? | SYSTEMROOT | COMSPEC | (LOCAL)?APPDATA
    | LANG(UAGE)? | LC_\w+ | TZ | (DY)?LD_\w+ | XDG_(SESSION|RUNTIME)_\w+ | (SSH|DBUS|VSCODE)_\w+
    | (COLOR)?TERM(_\w+|INFO)? | TMUX\w* | COLUMNS | LINES | (NO_|FORCE_|CLI)COLOR\w* | DISPLAY
    | PYTHON\w+ | VIRTUAL_ENV\w* | (CONDA|PYENV|PYTEST|RELAYVIZ)_\w+
    | CI | (CI|GITHUB|GITLAB|RUNNER|ACTIONS)_\w+ | READTHEDOCS\w*
    | \w+_NUM_THREADS | (?i:\w+_PROXY) | SSL_CERT_\w+ | \w+_CA_BUNDLE
    | \w+_(TIMEOUT|VERBOSITY|LOG_?LEVEL) | HF_HUB_DISABLE_\w+
    | TVM_(HOME|LIBRARY_PATH|BACKTRACE\w*|LOG_DEBUG)
    """,
    re.VERBOSE,
)


def is_ambient(name: str) -> bool:
    """Whether the variable is an input only where the author's own code asks for it."""
    return bool(_AMBIENT.fullmatch(name))


def is_group(name: str) -> bool:
    return name == ALL or name.endswith(WILDCARD)


def values_of(names: Iterable[str], environment: Mapping[str, str]) -> dict[str, str]:
    """The value of each variable that is set, and that one of these names stands for."""
    found: dict[str, str] = {}
    for name in names:
        if name == ALL:
            return dict(environment)
        if name.endswith(WILDCARD):
            alike = (each for each in environment if each.startswith(name[:-1]))
            found |= {each: environment[each] for each in alike if not is_ambient(each)}
        elif name in environment:
            found[name] = environment[name]
    return found
