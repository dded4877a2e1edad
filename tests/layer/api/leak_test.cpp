#include <sys/mman.h>

#include <cstdlib>
#include <string_view>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

cl_mem leak_buffer(Session& cl) { return make(clCreateBuffer, cl.context, CL_MEM_READ_WRITE, 400, nullptr); }

TEST(Leak, BufferIsAWarningThatShowsWhereItWasCreated) {
  EXPECT_THAT(run(leak_buffer), HasOnlyWarning({{"kind", "leak"}, {"stacks", Mentions({"leak_buffer"})}}));
  EXPECT_THAT(run([](Session& cl) { must(clReleaseMemObject(leak_buffer(cl))); }), IsClean());
}

TEST(Leak, ObjectsFromOneSiteAreOneFindingWithACount) {
  const Result result = run([](Session& cl) {
    for (int i = 0; i < 20; ++i) leak_buffer(cl);
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "leak"}, {"count", 20}}));
}

TEST(Leak, EachSiteIsAFinding) {
  const Result result = run([](Session& cl) {
    for (int i = 0; i < 2; ++i) clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 400, nullptr, nullptr);
    for (int i = 0; i < 3; ++i) clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 400, nullptr, nullptr);
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"count", 2}}), HasFinding({{"count", 3}})));
}

TEST(Leak, TextHasOneReportForEachSortWithItsLargestSites) {
  const Result result = run([](Session& cl) {
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 11, nullptr, nullptr);
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 600, nullptr, nullptr);
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 200, nullptr, nullptr);
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 300, nullptr, nullptr);
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 400, nullptr, nullptr);
    clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 500, nullptr, nullptr);
    clCreateUserEvent(cl.context, nullptr);
  });
  EXPECT_THAT(result, AllOf(HasFindings(7), HasFinding({{"leaked", "buffer"}, {"leaked_bytes", 11}}),
                            HasSummary({{"warnings", 7}}), ExitsWith(0)));
  EXPECT_THAT(result.err, ::testing::MatchesRegex("[^[]*\\[leak\\]\n  6 buffers of 2011 bytes in all .* 6 places.*"
                                                  "600 bytes from.*500 bytes from.*200 bytes from.*"
                                                  "\\[leak\\]\n  1 event was never released.*7 warnings.*"));
  EXPECT_THAT(result, ::testing::Not(Logs({" 11 bytes"})));
}

TEST(Leak, KernelIsNamedAndItsReleasedProgramIsNotBlamed) {
  EXPECT_THAT(run([](Session& cl) { make(clCreateKernel, cl.program(), "fill"); }),
              HasOnlyWarning({{"kind", "leak"}, {"kernel", "fill"}}));
}

TEST(Leak, EventsOfLaunches) {
  const Result result = run([](Session& cl) {
    cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
    cl_event event = nullptr;
    for (int i = 0; i < 5; ++i) must(cl.try_launch(increment, {}, &event));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "leak"}, {"count", 5}}));
}

TEST(Leak, Svm) {
  const Result result = run([](Session& cl) {
    cl.need(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    require(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 400, 0) != nullptr);
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "leak"}}));
}

TEST(Leak, RetainWithoutARelease) {
  EXPECT_THAT(run([](Session& cl) { must(clRetainCommandQueue(cl.queue)); }), HasOnlyWarning({{"kind", "leak"}}));
}

TEST(Leak, ReleaseInAnExitHandlerIsInTime) {
  const Result result = run([](Session& cl) {
    static cl_mem buffer = leak_buffer(cl);
    std::atexit([] { clReleaseMemObject(buffer); });
  });
  EXPECT_THAT(result, IsClean());
}

TEST(Leak, IsSkippedWithANoteWhenTheProgramFails) {
  const Result result = run([](Session& cl) {
    leak_buffer(cl);
    std::exit(3);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(3), HasFindings(0), HasNote()));
}

#ifdef __x86_64__
TEST(Leak, ObjectOfARuntimeWithAJustInTimeCompilerIsNone) {
  const Result result = run([](Session& cl) {
    // This calls its second argument with its first.
    constexpr std::string_view kCode = "\x50\xff\xd6\x59\xc3";
    void* page = mmap(nullptr, kCode.size(), PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(page != MAP_FAILED);
    kCode.copy(static_cast<char*>(page), kCode.size());
    reinterpret_cast<void (*)(Session&, cl_mem (*)(Session&))>(page)(cl, leak_buffer);
  });
  EXPECT_THAT(result, IsClean());
}
#endif

TEST(Leak, OptionTurnsTheCheckOff) { EXPECT_THAT(run({.options = {"leaks=0"}}, leak_buffer), IsClean()); }

}  // namespace
}  // namespace clsan::testing
