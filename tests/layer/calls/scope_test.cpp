// The calls of clsan.h that concern reports and scopes.

#include <clsan.h>

#include <atomic>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

std::string report_as(int form, size_t number) {
  std::string text(clsan_get_report(number, form, nullptr, 0), '\0');
  clsan_get_report(number, form, text.data(), text.size() + 1);
  return text;
}

/// The errors that came of the work.
size_t errors_in_scope(const char* name, const std::function<void()>& work) {
  clsan_begin_scope(name);
  const size_t before = clsan_count(CLSAN_ERROR);
  work();
  require(clsan_end_scope());
  return clsan_count(CLSAN_ERROR) - before;
}

cl_kernel overflowing(Session& cl) { return with(cl.kernel("poke"), cl.ints(4), cl_long{4}); }

class Scopes : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, Scopes, each_device(), device_name);

TEST_P(Scopes, EndCoversAFindingThatAnotherThreadIsReporting) {
  constexpr int kRounds = 200;
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_kernel kernel = overflowing(cl);
    for (int round = 0; round < kRounds; ++round) {
      std::jthread other;
      const auto launch = [&] {
        cl.launch(kernel);
        other = std::jthread{[&] { cl.finish(); }};
      };
      require(errors_in_scope("round", launch) == 1);
    }
  });
  EXPECT_THAT(result, HasFindings(kRounds));
}

TEST_P(Scopes, WaitDeliversAFindingThatCanBeFetched) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      require(clsan_is_active() && clsan_is_attached());
      cl.launch(overflowing(cl));
      require(clsan_wait() && clsan_count(CLSAN_ERROR) == 1 && clsan_count(CLSAN_WARNING) == 0);
      const size_t last = clsan_count(CLSAN_ANY) - 1;
      require(clsan_report_flags(last) == (CLSAN_ERROR | CLSAN_FAILURE));
      require(report_as(CLSAN_TEXT, last).starts_with("clsan: error: out-of-bounds write in kernel poke"));
      require(report_as(CLSAN_JSON, last).find(R"("kind":"oob-write")") != std::string::npos);
      std::string small = "xxxxxxxx";
      require(clsan_get_report(last, CLSAN_TEXT, small.data(), 6) > 6 && small == std::string("clsan\0xx", 8));
      require(clsan_report_flags(last + 1) == 0 && report_as(CLSAN_TEXT, last + 1).empty());
    });
    EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"scope", kAbsent}}));
  }
}

TEST_P(Scopes, EachOfManyReportsTheSameFaultOnce) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    // Both outlast a kernel's warm-up. The first also fills a twin's log, and the list of scopes that have ended.
    const int tests = mode == Mode::precise && GetParam() == Device::any ? 1100 : 150;
    const Result result = run({.mode = mode}, [=](Session& cl) {
      cl_kernel kernel = overflowing(cl);
      for (int test = 0; test < tests; ++test) {
        const auto errors = errors_in_scope("same", [&] {
          for (int launch = 0; launch < 2; ++launch) cl.launch(kernel);
        });
        require(errors == 1);
      }
    });
    EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), HasSummary({{"errors", tests}})));
  }
}

TEST_P(Scopes, FindingOfAHeldCommandBelongsToTheScopeThatEnqueuedIt) {
  const Result result = run([](Session& cl) {
    cl_event gate = cl.user_event();
    cl_kernel kernel = overflowing(cl);
    require(errors_in_scope("early", [&] { cl.launch(kernel, {.after = gate}); }) == 0);
    require(!clsan_wait());
    clsan_begin_scope("late");
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
    clsan_end_scope();
  });
  EXPECT_THAT(result, HasOnlyError({{"scope", "early"}, {"scope_id", 1}}));
}

TEST(Scope, LabelsJoinAndTheOuterScopeGoesOnMerging) {
  const Result result = run([](Session& cl) {
    cl_kernel kernel = overflowing(cl);
    errors_in_scope("outer", [&] {
      cl.launch(kernel);
      errors_in_scope("in\x1bner", [&] { cl.launch(kernel); });
      cl.launch(kernel);
    });
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"scope", "outer"}, {"scope_id", 1}}),
                            HasFinding({{"scope", "outer > in\x1bner"}, {"scope_id", 2}}),
                            Logs({"  in scope outer > in\\x1bner\n"})));
}

TEST(Scope, ChecksOfTheWarmUpAndOfTheFirstLaunchComeAgain) {
  const Result result = run({.mode = Mode::fast}, [](Session& cl) {
    cl_kernel reading = with(cl.kernel("copy"), cl.ints(4), cl.ints(5));
    cl_kernel unset = with(cl.kernel("k", "kernel void k(global int* out) { int x; *out = x; }"), cl.ints(1));
    for (int test = 0; test < 2; ++test) {
      const auto errors = errors_in_scope("test", [&] {
        cl.launch(unset);
        for (int launch = 0; launch < 300; ++launch) cl.launch(reading, {.global = 5});
      });
      require(errors >= 2);
    }
  });
  EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), HasFinding({{"kind", "oob-read"}, {"scope_id", 2}}),
                            HasFinding({{"kind", "uninit-read"}, {"scope_id", 2}})));
}

TEST(Scope, FailedCallAtOnePlaceIsReportedInEach) {
  const Result result = run([](Session& cl) {
    for (int test = 0; test < 2; ++test) {
      errors_in_scope("test", [&] {
        clGetMemObjectInfo(clCreateBuffer(cl.context, 0, 0, nullptr, nullptr), CL_MEM_SIZE, 0, nullptr, nullptr);
      });
    }
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kind", "api-error"}, {"scope_id", 2}})));
}

TEST(Scope, ExpectedFindingsAreCountedAndDoNotFailTheRun) {
  const Result result = run({.options = {"halt-on-error=1"}}, [](Session& cl) {
    clsan_begin_scope("outer");
    require(clsan_expect("oob-write"));
    require(errors_in_scope("inner", [&] { cl.launch(overflowing(cl)); }) == 0);
    clsan_end_scope();
    require(clsan_count(CLSAN_EXPECTED) == 1 && clsan_count(CLSAN_FAILURE) == 0);
    require(report_as(CLSAN_TEXT, clsan_count(CLSAN_ANY) - 1).find("outer > inner") != std::string::npos);
  });
  EXPECT_THAT(result, AllOf(IsClean(), HasSummary({{"suppressed", 1}})));
}

TEST(Scope, DismissedErrorIsNeitherShownNorFailsTheRunThoughANoteComesWithIt) {
  const auto dismissing = [](size_t count) {
    return run({.options = {"save-sources=/dev/null/sources"}}, [=](Session& cl) {
      require(clsan_hold_text(2));
      for (const char* name : {"first", "second"}) errors_in_scope(name, [&] { cl.launch(overflowing(cl)); });
      for (size_t number = 0, left = count; left > 0; ++number) {
        if (clsan_report_flags(number) & CLSAN_ERROR) left -= clsan_dismiss(number);
      }
    });
  };
  const Result one = dismissing(1);
  const Result both = dismissing(2);
  EXPECT_EQ(one.status, 66);
  EXPECT_THAT(one, AllOf(Logs({"in scope second"}), ::testing::Not(Logs({"in scope first"}))));
  EXPECT_EQ(both.status, 0);
  EXPECT_THAT(both, AllOf(HasFindings(2), HasNote({{"gap", "sources-not-saved"}})));
}

TEST(Scope, ExpectationCoversOnlyItsKindAndItsScope) {
  const Result result = run([](Session& cl) {
    cl_kernel kernel = overflowing(cl);
    for (const char* kind : {static_cast<const char*>(nullptr), "oob-read"}) {
      errors_in_scope(kind ? kind : "any", [&] {
        clsan_expect(kind);
        cl.launch(kernel);
      });
    }
  });
  EXPECT_THAT(result, HasOnlyError({{"scope", "oob-read"}}));
}

TEST(Scope, WrongCallsDrawNotesWhichEachScopeCanFetch) {
  const Result result = run([](Session&) {
    require(!clsan_end_scope() && !clsan_expect(nullptr) && clsan_count(CLSAN_NOTE) == 2);
    for (int test = 0; test < 2; ++test) errors_in_scope(nullptr, [] { require(!clsan_expect("oob_write")); });
    require(clsan_count(CLSAN_NOTE) == 4 && report_as(CLSAN_JSON, 3).find("bad-call") != std::string::npos);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Logs({"clsan_end_scope was ignored: no scope is open.",
                                             "'oob_write' is no kind of finding; the nearest is 'oob-write'"})));
  EXPECT_EQ(result.notes.size(), 3);
}

TEST(Scope, WaitOrdersNoCommands) {
  const Result result = run([](Session& cl) {
    cl_kernel fill = with(cl.kernel("fill"), cl.ints(4), 1);
    cl_command_queue other = cl.new_queue();
    cl.launch(fill, {.global = 4});
    require(clsan_wait());
    cl.launch(fill, {.global = 4, .queue = other});
    must(clFinish(other));
  });
  EXPECT_THAT(result, HasFinding({{"kind", "missing-dependency"}}));
}

TEST(Scope, ComesAndGoesWhileAnotherThreadLaunches) {
  const Result result = run([](Session& cl) {
    cl_kernel kernel = overflowing(cl);
    std::atomic<bool> is_done{false};
    const std::jthread launcher{[&] {
      for (int launch = 0; launch < 500; ++launch) cl.launch(kernel);
      is_done = true;
    }};
    while (!is_done) errors_in_scope("any", [] { std::this_thread::yield(); });
  });
  EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), HasFinding({{"kind", "oob-write"}})));
}

TEST(Scope, WithoutClsanEveryCallGivesZero) {
  const Result result = run({.wrapping = Wrapping::bare}, [](Session& cl) {
    require(!clsan_is_active() && !clsan_begin_scope("a") && !clsan_wait() && !clsan_end_scope());
    require(!clsan_mark_free(cl.ints(1), 0, CLSAN_TO_END) && clsan_count(CLSAN_ANY) == 0);
  });
  EXPECT_THAT(result, ExitsWith(0));
}

}  // namespace
}  // namespace clsan::testing
