# Both read the whole project, as a link can break when its target changes.
- id: relayviz-links-check
  name: check links to the docs' own site
  description: Report hard-coded self-links, dead links and slips in cross-references.
  entry: relayviz links check
  args: [docs]
  language: python
  files: \.(inc|ipynb|md|py|rst|txt)$
  pass_filenames: false
- id: relayviz-links-fix
  name: convert links to the docs' own site
  description: Rewrite hard-coded self-links as cross-references.
  entry: relayviz links fix
  args: [docs]
  language: python
  files: \.(inc|ipynb|md|py|rst|txt)$
  pass_filenames: false
