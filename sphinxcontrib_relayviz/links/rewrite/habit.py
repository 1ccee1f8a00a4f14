"""How a project's own authors link to whole pages."""

import re

from docutils.nodes import fully_normalize_name

from ..site.project import Project

#: The target of a role, in reST or MyST.
_ROLE = re.compile(r"(?::|\{)(doc|ref)[:}]`(?:[^`<]*<)?([^`<>]+)>?`")
_LINK_TO_A_FILE = re.compile(r"\]\((?!\w+:)[^()#\s]+\.(?:md|rst|ipynb)\)")


def links_pages_by_doc(project: Project) -> bool:
    """Whether the project links to pages by their files more often than by their labels."""
    titles = project.env.titles
    page_labels = {
        name
        for name, (docname, _, title) in project.env.domaindata["std"]["labels"].items()
        if docname in titles and titles[docname].astext() == title
    }
    lead = 0
    for source in (*project.docnames_of, *project.modules):
        lead += len(_LINK_TO_A_FILE.findall(source.text))
        for role, target in _ROLE.findall(source.text):
            if role == "doc":
                lead += ":" not in target  # With a colon, it is another project's page.
            else:
                lead -= fully_normalize_name(target) in page_labels
    return lead > 0
