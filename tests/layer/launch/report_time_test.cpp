#include <cstdlib>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

// Each program overflows a buffer, waits in its own way, and at once counts the findings in the log.
// A scan of the red zones and a twin's log reach the host by different routes, so each runs in both modes.
class ReportTime : public OnEachDevice {
 protected:
  using Wait = std::function<void(Session&, cl_mem overflowed, cl_event launch)>;

  static void expect(const ResultMatcher& matcher, const Program& program,
                     const std::vector<std::string>& options = {}) {
    for (const Mode mode : {Mode::fast, Mode::precise}) {
      EXPECT_THAT(run({.mode = mode, .options = options}, program), matcher) << mode_name({mode, 0});
    }
  }

  static void expect_report_after(const Wait& wait) {
    expect(AllOf(Prints("findings=1\n"), HasOnlyError({{"kernel", "poke"}, {"offset", 400}})), [&](Session& cl) {
      cl_mem buffer = cl.ints(100);
      wait(cl, buffer, cl.launch_with_event(with(cl.kernel("poke"), buffer, cl_long{100})));
      show("findings", findings_so_far());
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, ReportTime, each_device(), device_name);

TEST_P(ReportTime, ByTheEndOfFinish) {
  expect_report_after([](Session& cl, cl_mem, cl_event) { cl.finish(); });
}

TEST_P(ReportTime, ByTheEndOfAWaitForTheLaunch) {
  expect_report_after([](Session&, cl_mem, cl_event launch) { must(clWaitForEvents(1, &launch)); });
}

TEST_P(ReportTime, ByTheEndOfABlockingRead) {
  expect_report_after([](Session& cl, cl_mem buffer, cl_event) { cl.read(buffer, 100); });
}

TEST_P(ReportTime, ByTheEndOfABlockingReadOfAnotherBuffer) {
  expect_report_after([](Session& cl, cl_mem, cl_event) { cl.read(cl.ints(1), 1); });
}

TEST_P(ReportTime, ByTheEndOfABlockingMap) {
  expect_report_after([](Session& cl, cl_mem buffer, cl_event) { cl.unmap(buffer, cl.map(buffer, 0, 400)); });
}

TEST_P(ReportTime, ByTheEndOfAWaitForALaterRead) {
  expect_report_after([](Session& cl, cl_mem buffer, cl_event) {
    int first = 0;
    cl_event read = nullptr;
    must(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, sizeof first, &first, 0, nullptr, &read));
    must(clWaitForEvents(1, &read));
    must(clReleaseEvent(read));
  });
}

TEST_P(ReportTime, ByTheEndOfAWaitOnAnotherQueueThatFollowsTheLaunch) {
  expect_report_after([](Session& cl, cl_mem buffer, cl_event launch) {
    int first = 0;
    must(clFlush(cl.queue));
    must(clEnqueueReadBuffer(cl.new_queue(), buffer, CL_TRUE, 0, sizeof first, &first, 1, &launch, nullptr));
  });
}

TEST_P(ReportTime, BufferReleasedBeforeTheWaitIsStillChecked) {
  expect_report_after([](Session& cl, cl_mem buffer, cl_event) {
    cl.release(buffer);
    cl.finish();
  });
}

TEST_P(ReportTime, ProgramThatReleasesEverythingWithoutWaitingIsStillChecked) {
  expect(HasOnlyError({{"kernel", "poke"}, {"offset", 400}}),
         [](Session& cl) { cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100})); });
}

TEST_P(ReportTime, ProgramThatExitsWithoutWaitingOrReleasingIsStillChecked) {
  const Program exiting = [](Session& cl) {
    // PoCL cannot compile while exit handlers run, so a first launch gets that done.
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{0});
    cl.launch(poke);
    cl.finish();
    must(set_argument(poke, 1, cl_long{100}));
    cl.launch(poke);
    std::exit(0);
  };
  expect(HasOnlyError({{"kernel", "poke"}, {"launch", 2}, {"offset", 400}}), exiting, {"leaks=0"});
}

TEST_P(ReportTime, ReportOutlivesAProcessThatEndsAbruptly) {
  expect(HasOnlyError({{"kernel", "poke"}}), [](Session& cl) {
    cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100}));
    cl.finish();
    std::_Exit(0);
  });
}

}  // namespace
}  // namespace clsan::testing
