import os
import shutil
from pathlib import Path

import nnhyptest

HERE = Path(__file__).parent
shutil.copytree(HERE.parent / "vignettes", HERE / "vignettes", dirs_exist_ok=True)

project, release = "nnhyptest", nnhyptest.__version__
author = copyright = "The nnhyptest developers"
extensions = ["myst_nb", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build", "tables"]
html_theme = "furo"
default_role = "code"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]

nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_merge_streams = True
nb_execution_excludepatterns = [] if os.environ.get("NNHYPTEST_CONCUSSION") else ["concussion.md"]
