"""Makes each test a scope, and fails the phase of it in which a fault was made.

Under xdist the workers do that. What they have to say travels to the terminal in pytest's own reports.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Generator
from typing import Any

import pytest

from ._checking import scope, why_unchecked
from ._enabling import current_mode
from ._layer import calls, encoded
from ._reports import Reader, Report

_MODES = ("fast", "precise", "deep")
_MOST_TESTS_NAMED = 3

Wrapper = Generator[None, Any, None]


@dataclasses.dataclass
class _Test:
    is_last: bool
    awaited: set[str] = dataclasses.field(default_factory=set)  # The kinds that it has yet to cause.


@dataclasses.dataclass
class _Remark:
    """A warning or a note as it first came, and the tests that drew it."""

    text: str
    tests: dict[str, None] = dataclasses.field(default_factory=dict)


_TEST = pytest.StashKey[_Test]()


def _kinds_of(marker: pytest.Mark) -> tuple[str, ...]:
    are_kinds = marker.args and all(isinstance(kind, str) for kind in marker.args)
    if not are_kinds or marker.kwargs not in ({}, *({"mode": mode} for mode in (None, *_MODES))):
        pytest.fail('clsan_expect takes kinds and perhaps a mode, as in ("uninit-read", mode="deep").', pytrace=False)
    return marker.args


def _site_of(report: Report) -> str:
    """What stays the same from one test to the next, as sizes and the line numbers of generated kernels do not."""
    if report.is_note:
        return report.text
    found = report.finding()
    in_kernel = (found.source_line or found.line, found.column)
    on_host = [stack.frames[0] for stack in found.stacks]
    return repr((found.kind, found.kernel, found.arg_name, in_kernel if found.line else on_host))


def _failure(text: str) -> pytest.ExceptionInfo[BaseException]:
    try:
        pytest.fail(text, pytrace=False)
    except pytest.fail.Exception:
        return pytest.ExceptionInfo.from_current()


def _add_failure(report: pytest.TestReport | pytest.CollectReport, text: str) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("clsan", text)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{report.longrepr}\n{text}" if report.failed else text
    report.outcome = "failed"


class Checks:
    def __init__(self) -> None:
        # pytest captures nothing while it is being configured, so this is the real standard error.
        calls.hold_text(2)
        self._mode = current_mode()
        self._reader = Reader()
        self._remarks: dict[str, _Remark] = {}  # By their sites.

    def _take_reports(self) -> list[Report]:
        reports = [report for report in self._reader.read() if not report.is_dismissed]
        for report in reports:
            report.dismiss()
        return reports

    @staticmethod
    def _attach_remarks(report: pytest.TestReport | pytest.CollectReport, reports: list[Report]) -> None:
        if remarks := [each for each in reports if not each.fails and not each.is_expected]:
            vars(report)["clsan_remarks"] = [(_site_of(each), each.text) for each in remarks]
            report.sections.append(("clsan warnings and notes", "\n".join(each.text for each in remarks)))

    def pytest_report_header(self) -> str:
        return f"clsan: {self._mode} mode"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Wrapper:
        report = (yield).get_result()
        reports = self._take_reports()
        if failures := [each.text for each in reports if each.fails]:
            _add_failure(report, "\n".join(failures))
        self._attach_remarks(report, reports)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Wrapper:
        item.stash[_TEST] = _Test(is_last=nextitem is None)
        with scope(item.nodeid):
            yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if item.get_closest_marker("clsan_skip"):
            calls.expect(None)
            return
        for marker in item.iter_markers("clsan_expect"):
            for kind in _kinds_of(marker):
                if not calls.expect(encoded(kind)):
                    pytest.fail(f"clsan_expect: {kind!r} is no kind of finding.", pytrace=False)
                if _MODES.index(self._mode) >= _MODES.index(marker.kwargs.get("mode") or "fast"):
                    item.stash.setdefault(_TEST, _Test(is_last=False)).awaited.add(kind)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        test = item.stash.setdefault(_TEST, _Test(is_last=False))
        reports = self._take_reports()
        test.awaited -= {each.record["kind"] for each in reports if each.is_expected}
        failures = [each.text for each in reports if each.fails]
        if call.when == "teardown" and test.is_last and (reason := why_unchecked()):
            failures.append(f"clsan: {reason}")
        missing = [f"clsan: the test caused no {kind}, though it is marked to." for kind in sorted(test.awaited)]

        # As an exception, the failure is one that xfail, --pdb and other plugins know how to treat.
        raised = None
        if call.excinfo is None and (failures or (missing and call.when == "call")):
            call.excinfo = raised = _failure("\n".join(failures or missing))
        report = (yield).get_result()
        is_expected_to_fail = hasattr(report, "wasxfail")
        if failures and (raised is None or call.excinfo is not raised) and not is_expected_to_fail:
            _add_failure(report, "\n".join(failures))
        self._attach_remarks(report, reports)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        for site, text in getattr(report, "clsan_remarks", ()):
            self._remarks.setdefault(site, _Remark(text)).tests[report.nodeid] = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.pytest_runtest_logreport(report)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._remarks:
            terminalreporter.section("clsan warnings and notes", yellow=True)
        for remark in self._remarks.values():
            named = list(remark.tests)[:_MOST_TESTS_NAMED]
            others = len(remark.tests) - len(named)
            terminalreporter.line(", ".join(named) + (f" and {others} more" if others else ""))
            terminalreporter.line(remark.text)
