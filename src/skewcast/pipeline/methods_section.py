"""The sentences and LaTeX that the studies' methods sections share.

Each study describes what it really ran, so it reads its stored result and never the current config.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skewcast.reporting.latex_text import escaped
from skewcast.reporting.names import in_words
from skewcast.storage.results import Metadata
from skewcast.storage.sharing import shareable_note


def as_latex(paragraphs: Mapping[str, Iterable[str]]) -> str:
    """Return a LaTeX paragraph for each heading and its sentences. Empty sentences are skipped."""
    text = ""
    for heading, sentences in paragraphs.items():
        body = "\n".join(escaped(sentence) for sentence in sentences if sentence)
        text += f"\\paragraph{{{escaped(heading)}.}}\n{body}\n\n"
    # A column's name can be too long to break, so lines may stretch.
    return f"\\begin{{sloppypar}}\n{text}\\end{{sloppypar}}\n"


def methods_section(record: Metadata, paragraphs: Mapping[str, Iterable[str]]) -> str:
    """Put a study's own paragraphs between those on its data and on its software."""
    by_file: dict[str, Any] = {}
    for source in record["sources"]:
        by_file.setdefault(source["origin"]["sha256"], source)
    entries = record["config"]["datasets"]
    data = [sentence for each in by_file.values() for sentence in data_sentences(each, entries)]
    return as_latex({"Data": data, **paragraphs, "Software": [software_sentence(record)]})


def data_sentences(source: Mapping[str, Any], entries: Mapping[str, Any]) -> Iterator[str]:
    """Describe one dataset. `entries` are the config's datasets, which hold the credits."""
    origin, schema = source["origin"], source["schema"]
    published = (entry.get("source") or {} for entry in entries.values())
    credit = next((each["credit"] for each in published if _is_source_of(each, origin)), "")
    yield f"We use {origin['rows']:,} rows of {origin['file']}{f' ({credit})' if credit else ''}."
    positive = schema["nominal"][schema["target"]][1]
    yield f"Its target is {schema['target']}, with the positive label {positive}."
    classes = (f"{name} ({in_words(schema['nominal'][name])})" for name in schema["protected"])
    yield f"It has the protected attributes {in_words(classes)}."
    # Keep the first sentence of each note that says what was done to the rows. The rest is advice.
    for note in origin["notes"]:
        if found := re.match(r"(Left out|Filled|Class) .*?\.(?= [A-Z]|$)", shareable_note(note)):
            yield re.sub(r"(?<!\w)'(.*?)'(?!\w)", "“\\1”", found[0])


def software_sentence(record: Mapping[str, Any]) -> str:
    return f"The software is {in_words(map(' '.join, record['versions'].items()))}."


def with_parameters(chosen: Mapping[str, Any]) -> str:
    """Name a classifier or a sampler of the config, with the parameters that it was given."""
    name = "logistic regression" if chosen["name"] == "logistic" else chosen["name"]
    given = in_words(f"{key} = {value}" for key, value in chosen["parameters"].items())
    return f"{name.rpartition('.')[2]} ({given or 'with its default settings'})"


def classifiers_sentence(classifiers: Mapping[str, Any]) -> str:
    names = [with_parameters(chosen) for chosen in classifiers.values() if chosen]
    return f"We classify with {in_words(names)}."


def _is_source_of(source: Mapping[str, Any], origin: Mapping[str, Any]) -> bool:
    """Tell whether a published source is where a dataset's file came from.

    The hash of a package of many files differs from the file's, so the name is compared as well.
    """
    name = source.get("member") or source.get("path") or ""
    return source.get("sha256") == origin["sha256"] or name.endswith(f"/{origin['file']}")
