#include "harness/harness.h"

namespace clsan::testing {
namespace {

// A twin would add the bad reads that follow from a wrong element size.
Result example(const std::string& name) { return run_executable({.mode = Mode::fast}, {built("examples/" + name)}); }

TEST(SourceExamples, EachDrawsItsFinding) {
  EXPECT_THAT(example("address_space_cast"), HasFinding({{"kind", "address-space-cast"}, {"arg_name", "ends"}}));
  EXPECT_THAT(example("size_t_parameter"), HasFinding({{"kind", "arg-declaration"}, {"arg_name", "count"}}));
  EXPECT_THAT(example("packed_float3"), HasOnlyWarning({{"kind", "element-size"}, {"arg_name", "points"}}));
  EXPECT_THAT(example("doubles_as_floats"), HasOnlyWarning({{"kind", "data-type"}, {"arg_name", "readings"}}));
}

TEST(SourceExamples, LayoutsAreShownSideBySide) {
  EXPECT_THAT(example("struct_layout"),
              HasOnlyWarning({{"kind", "element-size"},
                              {"message", Mentions({"1000 x 20 bytes"})},
                              {"details", Mentions({"on the host: 20 bytes", "velocity  <-- first difference"})}}));
}

TEST(SourceExamples, PyOpenClFaultsAreExplainedWithAndWithoutCachedBinaries) {
  if (run_process({.arguments = {"/usr/bin/python3", "-c", "import pyopencl"}}).status != 0) {
    skip("PyOpenCL is not installed.");
  }
  const TempFolder folder;
  const auto script = [&](const std::string& name) {
    return run_executable({.mode = Mode::fast, .environment = {{"XDG_CACHE_HOME", folder.path()}}},
                          {"/usr/bin/python3", built("examples/" + name)});
  };
  for (const char* cache : {"cold", "warm"}) {
    EXPECT_THAT(script("packed_float3.py"),
                HasOnlyWarning({{"kind", "element-size"}, {"message", Mentions({"points", "1000 x 12 bytes"})}}))
        << cache;
    EXPECT_THAT(script("address_space_cast.py"), HasFinding({{"kind", "address-space-cast"}, {"line", 4}})) << cache;
  }
}

}  // namespace
}  // namespace clsan::testing
