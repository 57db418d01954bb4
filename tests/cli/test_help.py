"""--help and the manual list the same flags."""

import re

import pytest


@pytest.fixture
def flags_of(launch):
    return lambda *words: set(re.findall(r"^  (--[a-z-]+)", launch(*words, "-h").stdout, re.M))


def named_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def page(launch, name):
    return (launch.source / "docs" / f"{name}.md").read_text()


def test_run(launch, flags_of):
    listed = re.findall(r"^\| `(--[a-z-]+)", page(launch, "cli"), re.M)
    assert set(listed) == flags_of("stencilon", "run")


def test_the_other_commands(launch, flags_of):
    rows = dict(re.findall(r"^\| `stencilon ([a-z]+)(.*)", page(launch, "cli"), re.M))
    commands = re.findall(r"^  ([a-z]+)  +", launch("stencilon", "--help").stdout, re.M)
    assert {"run", *rows} == set(commands)
    for command, row in rows.items():
        assert named_in(row) | {"--help", "--version"} == flags_of("stencilon", command)


@pytest.mark.parametrize("app", ["heat", "wave"])
def test_the_apps(launch, flags_of, app):
    text = page(launch, app).partition("## Against Devito")[0]
    lacking = named_in(re.search(r"`stencilon run` but ([^.]*)", text)[1])
    listed = (flags_of("stencilon", "run") | named_in(text)) - lacking
    assert listed == flags_of(f"stencilon-{app}")
