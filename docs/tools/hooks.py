"""The pages of the site that come from outside docs/, as hooks for MkDocs."""

import os
import re
from argparse import _SubParsersAction
from inspect import cleandoc
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import skewcast
import skewcast.measures
from skewcast.cli.arguments import parser

ROOT = Path(__file__).resolve().parents[2]
COPIED = {"index.md": "README.md", "changelog.md": "CHANGELOG.md", "data.md": "data/README.md"}
"""The repository's file behind each page that is not in docs/."""
PAGE_OF = {source: page for page, source in COPIED.items()} | {"config.yaml": "defaults.md"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {page: (ROOT / source).read_text("utf-8") for page, source in COPIED.items()}
    pages |= {"reference.md": reference(), "commands.md": commands(), "defaults.md": defaults()}
    for page, content in pages.items():
        files.append(File.generated(config, page, content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Turn links between the repository's files into links between the site's pages.

    A link to a file that has no page becomes plain text, but only if that file exists. A broken
    link thus still stops the strict build.
    """
    folder = (ROOT / COPIED.get(page.file.src_uri, f"docs/{page.file.src_uri}")).parent

    def relinked(link: re.Match[str]) -> str:
        if not (target := (folder / link["path"]).resolve()).exists():
            return link[0]
        name = target.relative_to(ROOT).as_posix()
        if name.startswith("docs/") or name in PAGE_OF:
            return (
                f"[{link['text']}]({PAGE_OF.get(name, name.removeprefix('docs/'))}{link['anchor']})"
            )
        return link["text"]

    return re.sub(r"\[(?P<text>[^]]*)]\((?P<path>[^):#]+)(?P<anchor>#[^)]*|)\)", relinked, markdown)


def reference() -> str:
    names = skewcast.__all__
    sections = {
        "Functions": [f"skewcast.{name}" for name in names if name[0].islower()],
        "Classes": [f"skewcast.{name}" for name in names if name[0].isupper()],
        "Measures of counts": [f"skewcast.measures.{name}" for name in skewcast.measures.__all__],
    }
    lines = [
        "# Python API",
        "Import the functions and classes from `skewcast`, and the measures from "
        "`skewcast.measures`. [Working from Python](api.md) shows how they fit together.",
    ]
    for title, paths in sections.items():
        lines += [f"## {title}", *(f"::: {path}" for path in paths)]
    return "\n\n".join(lines)


def commands() -> str:
    main = parser()
    (listed,) = (each for each in main._actions if isinstance(each, _SubParsersAction))
    lines = ["# Commands", "This page shows what `--help` prints for each command."]
    with patch.dict(os.environ, COLUMNS="88", NO_COLOR="1"):
        for command in (main, *listed.choices.values()):
            lines += [f"## {command.prog}", f"```text\n{command.format_help()}```"]
    return "\n\n".join(lines)


def defaults() -> str:
    introduction = "This is skewcast's `config.yaml`. [Config](config.md) says how to change it."
    content = (ROOT / "config.yaml").read_text("utf-8")
    return f"# Default config\n\n{introduction}\n\n```yaml\n{content}```\n"


class ImportedDocstrings(griffe.Extension):
    """Show each docstring as `help` does, with the shared parameters filled in."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring is None:
            return
        text = obj.docstring.value
        if re.search(r"(?m)^ *\{\w+\}$", text):
            text = cleandoc(resolve_name(obj.path).__doc__)
        # Griffe would read a type such as array-like as Python, and print it as a subtraction. An
        # invisible character that is not valid Python makes it keep the type as it is written.
        entry = r"(?m)^(\w+ : .+?)(, default=.*)?$"
        obj.docstring.value = re.sub(entry, "\\1\N{WORD JOINER}\\2", text)
