"""Guess what a column holds from its name, and recognise labels that stand for a total."""

import re

TOTAL = re.compile(
    r"(?i)\b((grand|sub)[ -]?)?(totals?|totale|totaal|totalt|sum|summe|(ins)?gesamt|ensemble)\b"
)
EVERYONE = re.compile(r"(?i)^(all|alle|overall|combined|both (sexes|genders))\b(?! other)")

_COUNTS = re.compile(
    r"(?i)n|num|number|freq(uency)?|(head ?)?counts?|total|people|persons|cases|applicants"
    r"|(n|no|num|number|count)[ _.]+(of[ _])?(people|persons|cases|applicants|candidates)"
)
_ATTRIBUTES = {
    "sex": r"\b(sex|gender|(fe)?male)\b",
    "race and ethnicity": r"\brace.*ethn|\bethn.*race",
    "race": r"\b(race|racial)\b",
    "ethnicity": r"\bethnic(ity|group)?\b",
    "age": r"\b(age(group|grp|band|cat|range|gte?|lte?)?|dob|birth(year|date)?)\b",
    "disability": r"\bdisab",
    "veteran status": r"\bveteran",
}
_COMMONLY_PROTECTED = ("sex", "race and ethnicity", "race", "ethnicity", "age")
_PERSON = (
    r"person|people|individual|applicant|candidate|customer|cust|client|member|user|employee|emp"
    r"|staff|worker|patient|student|pupil|subject|participant|respondent|borrower|defendant|claimant"
)
_IDENTIFIER = r"id|ids|identifier|uuid|guid|key|hash|number|num|nr|no|ref|code"
_NO_PERSON = re.compile(
    r"\b(job|req|requisition|position|posting|vacancy|role|branch|store|shop|office|site|team|dept"
    r"|department|school|class|hospital|household|family|firm|company|employer|lender|product|zip"
    r"|post|postal|tract|county|state|country|region|area|batch|manager|recruiter|officer|judge|group)"
)


def is_named_like_counts(name: str) -> bool:
    return bool(_COUNTS.fullmatch(name))


def is_named_like_a_person(name: str) -> bool:
    """Return whether a name refers to people, as applicant, customer_id and Email do."""
    pattern = rf"(.* )?({_PERSON}) ?({_IDENTIFIER})|(id )?({_PERSON})|ssn|e ?mail( address)?"
    return bool(re.fullmatch(pattern, _words(name)))


def is_named_like_an_identifier(name: str) -> bool:
    """Return whether a column's name suggests an identifier that could belong to a person.

    A name such as job_id is excluded. Its values could pass for people if, for example, only women
    apply for some jobs.
    """
    words = _words(name)
    is_any = re.search(r"\b(\w?id|identifier|uuid|guid)\b|\b(key|hash|number|nr|no|ref)$", words)
    is_of_a_thing = _NO_PERSON.search(words) or attributes_named(name)
    return is_named_like_a_person(name) or bool(is_any and not is_of_a_thing)


def attributes_named(name: str) -> list[str]:
    """Return the protected attributes that a column's name mentions, the most specific first."""
    return [each for each, pattern in _ATTRIBUTES.items() if re.search(pattern, _words(name))]


def is_named_like_protected(name: str) -> bool:
    """Return whether a column's name mentions sex, race, ethnicity or age."""
    return any(each in _COMMONLY_PROTECTED for each in attributes_named(name))


def _words(name: str) -> str:
    """Split a name into lower-case words: raceCode and RACE_CODE both give "race code"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name).casefold().strip()
