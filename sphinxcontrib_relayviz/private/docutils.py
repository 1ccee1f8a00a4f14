"""docutils' private parts: its tables of roles."""

from docutils.parsers.rst import roles
from docutils.parsers.rst.languages import en


def registered_roles() -> set[str]:
    return {*roles._roles, *roles._role_registry, *en.roles}  # type: ignore[attr-defined]
