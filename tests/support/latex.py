"""Compiling tables as a user does."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")


def complaints(folder, sources, columns):
    """What pdfLaTeX finds wrong with an article that holds these tables."""
    start = (
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
    )
    body = "\nText.\n\\clearpage\n".join(sources)
    (folder / "paper.tex").write_text(rf"{start}{body}\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True).stdout.decode("latin-1")
    assert "paper.aux" in log, log
    return re.findall(r"^!.*|Overfull.*|Float too large.*", log, flags=re.MULTILINE)
