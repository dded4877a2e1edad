"""`pytest --clsan`. pytest loads this module in every run, so it only adds the flag and the markers, and waits."""

from __future__ import annotations

import pytest

from ._enabling import AlreadyStartedError, enable, was_enabled_here

_FLAG = "--clsan"
_CHECKS = "clsan-checks"
_MARKERS = (
    "clsan_skip(reason=None): under --clsan, run the test but ignore its findings.",
    "clsan_expect(*kinds, mode=None): under --clsan, the test must cause a finding of each kind, and does not fail "
    "for it. With `mode`, it need not in a weaker mode.",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("clsan").addoption(
        _FLAG,
        nargs="?",
        const="",
        metavar="=MODE",
        help="Fail each test that causes an OpenCL error. MODE is fast, precise or deep. "
        "Further options go in CLSAN_OPTIONS.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    """This comes before any conftest.py, which may start OpenCL."""
    if early_config.known_args_namespace.clsan is None:
        return
    # The parser has taken the word after a bare flag for the mode.
    args[:] = [f"{_FLAG}=" if word == _FLAG else word for word in args]
    parsed = parser.parse_known_args(args)
    early_config.known_args_namespace.file_or_dir = parsed.file_or_dir
    _enable(parsed.clsan)


def _enable(mode: str) -> None:
    try:
        enable(mode or None)  # type: ignore[arg-type]
    except (ValueError, AlreadyStartedError) as error:
        raise pytest.UsageError(f"{_FLAG}: {error}") from None


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    if (mode := config.getoption("clsan")) is not None:
        # The flag may have come later, as when a conftest.py loads this plugin.
        _enable(mode)
    _check_if_enabled(config)


def _check_if_enabled(config: pytest.Config) -> None:
    """A suite that calls `enable` itself is checked too, or pytest's capture would swallow its reports."""
    if was_enabled_here() and not config.pluginmanager.has_plugin(_CHECKS):
        from ._pytest_checks import Checks

        config.pluginmanager.register(Checks(), _CHECKS)


def pytest_collection_finish(session: pytest.Session) -> None:
    _check_if_enabled(session.config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> None:
    _check_if_enabled(item.config)
