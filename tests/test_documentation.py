"""The README, the reference and the generated pages say what the code does."""

import doctest
import inspect
import re
import runpy
import shlex

import griffe
import pytest
from support.configs import ROOT

import skewcast
import skewcast.measures
from skewcast.cli import main

PUBLIC = {
    name: getattr(module, name)
    for module in (skewcast, skewcast.measures)
    for name in module.__all__
    if callable(getattr(module, name))
}
METHODS = {
    f"{name}.{method}": function
    for name, public in PUBLIC.items()
    for method, function in inspect.getmembers(public, inspect.isfunction)
    if inspect.isclass(public) and method[0] != "_" and function.__module__.startswith("skewcast")
}


def sections_of(documented):
    parsed = griffe.Docstring(inspect.getdoc(documented)).parse("numpy", warnings=False)
    return {section.kind.value: section.value for section in parsed}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_has_an_example_that_runs(name, in_empty_folder):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", sorted({*PUBLIC, *METHODS} - {"Report", "SkewcastError"}))
def test_every_parameter_is_documented_with_its_type_and_default(name):
    """Users never call the two classes that are left out."""
    documented = (PUBLIC | METHODS)[name]
    text, sections = inspect.getdoc(documented), sections_of(documented)
    assert ("attributes" if inspect.isclass(documented) else "returns") in sections
    entries = {each.name: each for each in sections.get("parameters", [])}
    parameters = inspect.signature(documented).parameters.values()
    named = [each for each in parameters if each.name != "self" and each.kind != each.VAR_KEYWORD]
    assert {each.name for each in named} == {key for key in entries if not key.startswith("**")}
    for each in named:
        assert entries[each.name].annotation
        assert entries[each.name].description.endswith(".")
        if each.default is not each.empty and each.name != "sensitive_features":  # It is required.
            stated = re.search(rf"(?m)^{each.name} : .*default=(.*)", text)
            assert stated, each.name
            assert eval(stated[1]) == each.default, each.name


def test_the_page_of_json_fields_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs/tools/json_fields.py"))
    assert generator["Writer"]().page() == generator["PAGE"].read_text(), "Run make docs."


def test_the_readmes_example_prints_what_the_readme_shows(monkeypatch, capsys):
    example = (ROOT / "README.md").read_text().partition("## An example")[2]
    command, shown = re.findall(r"(?s)```\w+\n(.*?)```", example)
    monkeypatch.chdir(ROOT)
    assert main(shlex.split(command.replace("\\\n", ""))[1:]) == 0
    assert capsys.readouterr().out.split()[: len(shown.split())] == shown.split()
