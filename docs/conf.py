from sphinxcontrib_relayviz import __version__

project = "sphinxcontrib-relayviz"
author = "The sphinxcontrib-relayviz authors"
copyright = f"2026, {author}"
version = release = __version__

extensions = ["sphinxcontrib_relayviz"]
exclude_patterns = ["_build", "tutorials"]
numfig = True

html_theme = "furo"
html_title = "relayviz"

# Sphinx itself runs beside TVM 0.19, which has Relay. The Makefile sets up both environments.
relayviz_environments = {"relax": "../.venv/relax/bin/python"}
