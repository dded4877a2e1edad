// Kernels whose twins the driver does not build, and the cache that spares it the building.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr const char* kStore = "kernel void store(global int* cells, int index) { cells[index] = 7; }";

// Only twins have this word in their source.
Environment refusing_twins() { return {{"MOCK_FAIL_BUILD", "clsan_Bounds"}}; }

Program storing_at(int index) {
  return [=](Session& cl) {
    cl_mem cells = cl.ints(4);
    cl.launch(with(cl.kernel("store", kStore), cells, index));
    show("last", cl.read(cells, 4)[3]);
  };
}

Conditions on_mock(std::vector<std::string> options, Environment environment = {}) {
  return {.device = Device::nvidia_mock,
          .mode = Mode::precise,
          .options = std::move(options),
          .environment = std::move(environment)};
}

ResultMatcher FellBack() {
  return AllOf(HasNote({{"kernel", "store"}, {"message", Mentions({"no twin", "fast mode", "did not build"})}}),
               HasSummary({{"launches", 1}, {"launches_instrumented", 0}}));
}

TEST(PreciseFallback, KernelWithNoTwinRunsAndKeepsItsRedZones) {
  const Conditions conditions = on_mock({"cache-size=0"}, refusing_twins());
  EXPECT_THAT(run(conditions, storing_at(3)), AllOf(IsClean(), FellBack(), Prints("last=7\n")));
  EXPECT_THAT(run(conditions, storing_at(4)), AllOf(HasOnlyError({{"kind", "oob-write"}, {"offset", 16}}), FellBack()));
}

TEST(PreciseFallback, FailsTheRunUnderStrict) {
  EXPECT_THAT(run(on_mock({"cache-size=0", "strict=1"}, refusing_twins()), storing_at(3)),
              AllOf(ExitsWith(kErrorExitCode), HasFindings(0), FellBack(), Prints("last=7\n")));
  EXPECT_THAT(run(on_mock({"cache-size=0", "strict=1"}), storing_at(3)), AllOf(IsClean(), RanOnlyTwins()));
}

TEST(PreciseFallback, OtherProgramsKeepTheirTwins) {
  // Only the twin of `pair` has an extent for its second argument.
  const Result result = run(on_mock({"cache-size=0"}, {{"MOCK_FAIL_BUILD", "clsan_extent_1"}}), [](Session& cl) {
    cl_kernel refused =
        with(cl.kernel("pair", "kernel void pair(global int* a, global int* b) { *a = *b; }"), cl.ints(1), cl.ints(1));
    for (int i = 0; i < 2; ++i) cl.launch(refused);
    storing_at(3)(cl);
  });
  EXPECT_THAT(result, AllOf(IsClean(), HasNote({{"kernel", "pair"}}), Logs({"1 of 3 launches instrumented"})));
  EXPECT_EQ(result.notes.size(), 1);
}

TEST(PreciseFallback, KeepTwinsSavesTheSourceAndTheDriversLog) {
  const TempFolder folder;
  EXPECT_THAT(run(on_mock({"cache-size=0", "keep-twins=" + folder.path().string()}, refusing_twins()), storing_at(3)),
              FellBack());
  std::map<std::string, std::string> kept;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    kept[file.path().extension()] = read_file(file);
  }
  EXPECT_THAT(kept[".cl"], Mentions({"store", "clsan_check"}));
  EXPECT_NE(kept[".log"], "");
}

TEST(PreciseCache, LaterRunLoadsTheTwinsBinaryInsteadOfBuildingItsSource) {
  const TempFolder folder;
  const std::string cache = "cache-dir=" + folder.path().string();
  EXPECT_THAT(run(on_mock({cache}, refusing_twins()), storing_at(3)), FellBack());
  EXPECT_THAT(run(on_mock({cache}), storing_at(3)), AllOf(IsClean(), RanOnlyTwins()));
  EXPECT_THAT(run(on_mock({cache}, refusing_twins()), storing_at(4)),
              AllOf(HasOnlyError({{"kind", "oob-write"}, {"work_item", "[0,0,0]"}}), RanOnlyTwins()));
}

}  // namespace
}  // namespace clsan::testing
