#include "harness/harness.h"

namespace clsan::testing {
namespace {

TEST(PyOpenCl, OverflowIsReportedWithAndWithoutCachedBinaries) {
  const TempFolder folder;
  const Conditions conditions{.environment = {{"XDG_CACHE_HOME", folder.path()}}};
  if (run_process({.arguments = {"/usr/bin/python3", "-c", "import pyopencl"}}).status != 0) {
    skip("PyOpenCL is not installed.");
  }

  for (const char* cache : {"cold", "warm"}) {
    const Result result = run_executable(conditions, {"/usr/bin/python3", built("tests/layer/overflow.py")});
    EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"},
                                      {"kernel", "square"},
                                      {"arg_name", "squares"},
                                      {"buffer_size", 4000},
                                      {"offset", 4000},
                                      {"hint", Mentions({"1024", "1000"})}}))
        << cache;
    EXPECT_THAT(result, Prints("999 squared is 998001\n")) << cache;
  }
}

}  // namespace
}  // namespace clsan::testing
