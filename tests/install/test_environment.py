"""`belay env` and set_env.sh."""

import shutil

import pytest

BY_EVAL = 'eval "$("$1/bin/belay" env)"'
BY_SCRIPT = 'source "$1/lib/belay/ascend-toolkit/latest/set_env.sh"'
BY_OUTER_SCRIPT = 'cd "$1/lib/belay/ascend-toolkit"; source ./set_env.sh'


@pytest.fixture
def after(run, install):
    """Returns what a strict shell exports after these commands. $1 is the prefix."""

    def after(commands, shell="bash", prefix=install.prefix, env=None):
        if not shutil.which(shell):
            pytest.skip(f"{shell} is not installed")
        result = run(shell, "-euc", f"{commands}; /usr/bin/env -0", shell, prefix, env=env)
        assert result.stderr == ""
        return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)

    return after


@pytest.mark.parametrize(
    ("shell", "enter"),
    [("sh", BY_EVAL)]
    + [(shell, way) for shell in ("bash", "zsh") for way in (BY_EVAL, BY_SCRIPT, BY_OUTER_SCRIPT)],
)
@pytest.mark.parametrize("times", [1, 2])
def test_exports_the_toolkit(after, install, environment, shell, enter, times):
    exported = after("; ".join([enter] * times), shell)
    root = str(install.toolkit)
    assert exported["ASCEND_TOOLKIT_HOME"] == exported["ASCEND_HOME_PATH"] == root
    assert exported["ASCEND_OPP_PATH"] == f"{root}/opp"
    assert exported["PATH"] == f"{root}/bin:{environment['PATH']}"
    assert exported["LD_LIBRARY_PATH"] == f"{root}/lib64"
    assert exported["PYTHONPATH"] == f"{root}/python/site-packages"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("", "{0}"),
        ("/a:/b", "{0}:/a:/b"),
        ("/a:{0}:/b:{0}", "{0}:/a:/b"),
        ("{0}/sub", "{0}:{0}/sub"),
        ("/a::/b", "{0}:/a::/b"),
    ],
)
def test_a_search_path_keeps_its_other_elements(after, install, before, expected):
    lib64 = install.toolkit / "lib64"
    exported = after(BY_EVAL, env={"LD_LIBRARY_PATH": before.format(lib64)})
    assert exported["LD_LIBRARY_PATH"] == expected.format(lib64)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("enter", [BY_EVAL, BY_SCRIPT])
def test_any_character_survives_the_shell(after, install, tmp_path, shell, enter):
    odd = install.copy_to(tmp_path / 'it\'s "$HOME" `x` *\\\né')
    assert after(enter, shell, odd.prefix)["ASCEND_HOME_PATH"] == str(odd.toolkit)


def test_a_path_that_no_search_path_can_hold_is_refused(run, install, tmp_path):
    result = run(install.copy_to(tmp_path / "a;b").belay, "env", status=1)
    assert "move the install" in result.stderr
    assert result.stdout == ""


def test_links_lead_to_the_real_install(after, install, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/belay").symlink_to(install.belay)
    (tmp_path / "profile.sh").symlink_to(install.toolkit / "set_env.sh")
    for enter in (BY_EVAL, "source profile.sh"):
        assert after(enter, prefix=tmp_path)["ASCEND_HOME_PATH"] == str(install.toolkit)


def test_another_toolkit_does_not_supply_the_commands_libraries(belay, install, tmp_path):
    for library in (install.toolkit / "lib64").iterdir():
        (tmp_path / library.name).write_text("another toolkit's library")
    assert str(install.toolkit) in belay("info", env={"LD_LIBRARY_PATH": tmp_path}).stdout


@pytest.mark.parametrize("enter", [BY_EVAL, BY_SCRIPT])
def test_an_existing_build_works_unchanged(run, install, example, tmp_path, enter):
    shutil.copy(example.source, tmp_path / "app.cpp")
    build = (
        'g++ app.cpp -I"$ASCEND_TOOLKIT_HOME/include" -L"$ASCEND_TOOLKIT_HOME/lib64"'
        " -lascendcl -lnnopbase -lopapi"
    )
    example.check(run("bash", "-euc", f"{enter}; {build}; ./a.out", "bash", install.prefix))
