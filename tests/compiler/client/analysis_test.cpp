#include "compiler/client/analysis.h"

#include <future>

#include "fixture.h"

namespace clsan::compiler {
namespace {

class Analyses : public CompilerTest {
 protected:
  /// Equal only when the facts come from the same run of the tool.
  static std::string run_of(const Unit& unit) {
    Analysis analysis({{unit}});
    const auto& [facts, failure] = analysis.wait();
    if (!facts) throw std::runtime_error(failure);
    return facts->kernels.at(0).name;
  }

  static std::string failure_of(const std::string& source) { return Analysis({{{.source = source}}}).wait().failure; }

  Unit including{.source = "include", .directory = folder.path()};
};

TEST_F(Analyses, ASourceWithoutIncludesIsCachedForEveryDirectory) {
  const std::string first = run_of({.source = "a", .directory = "/one"});
  EXPECT_EQ(run_of({.source = "a", .directory = "/two"}), first);
  EXPECT_NE(run_of({.source = "a", .options = "-DX"}), first);
  EXPECT_NE(run_of({.source = "a", .dialect = {.version = 200}}), first);
}

TEST_F(Analyses, AHeaderThatAppearsChangesOrGoesIsReadAgain) {
  std::string last = run_of(including);
  const auto is_read_once_more = [&] {
    const std::string before = std::exchange(last, run_of(including));
    return last != before && run_of(including) == last;
  };
  write_file(folder / "header.h", "one");
  EXPECT_TRUE(is_read_once_more());
  write_file(folder / "header.h", "two");
  EXPECT_TRUE(is_read_once_more());
  std::filesystem::remove(folder / "header.h");
  EXPECT_TRUE(is_read_once_more());
}

TEST_F(Analyses, ASourceWithIncludesIsCachedForEachDirectory) {
  const std::string first = run_of(including);
  EXPECT_NE(run_of({.source = "include", .directory = folder / "other"}), first);
  EXPECT_EQ(run_of(including), first);
}

TEST_F(Analyses, ABinaryFindsItsSourceAfterTheHeaderHasGone) {
  write_file(folder / "header.h", "text");
  remember_binary("binary", Analysis({{including}}).self_contained());
  std::filesystem::remove(folder / "header.h");
  const Unit unit = recall_binary("binary").value().units.at(0);
  EXPECT_EQ(unit.files.at(folder / "header.h"), "text");
  EXPECT_EQ(run_of(unit), run_of(unit));
  EXPECT_FALSE(recall_binary("another"));
}

// The folder holds an entry that the cache of commit 39cb3cf wrote. Its structs had fewer fields.
TEST_F(Analyses, ABinaryFindsTheSourceThatAnEarlierReleaseStored) {
  std::filesystem::copy(CLSAN_RELEASED_CACHE, cache_folder);
  const Unit unit{.source = "#include \"a.h\"\nkernel void k(global int* p) { *p = A; } // \xff\n",
                  .name = "k.cl",
                  .options = "-DX=1",
                  .headers = {{"b.h", "#define B 2\n"}},
                  .directory = "/project",
                  .files = {{"/project/a.h", "#define A 1\n"}},
                  .dialect = {Dialect::Target::nvptx, 32, 300, {{"__NV_CL_C_VERSION", "120"}}, {"cl_khr_fp16"}}};
  EXPECT_EQ(recall_binary("a binary"), Request{{unit}});
}

TEST_F(Analyses, FailuresAreDescribedAndNotCached) {
  EXPECT_THAT(failure_of("crash"), HasSubstr("crashed"));
  EXPECT_THAT(failure_of("garbage"), HasSubstr("cannot be read"));
  EXPECT_THAT(failure_of(std::string(kSourceLimit + 1, ' ')), HasSubstr("16 MiB"));
  EXPECT_EQ(Analysis({{{.source = std::string(kIlLimit + 1, ' '), .is_il = true}}}).wait().failure,
            "the IL is larger than 128 MiB");
  EXPECT_FALSE(std::filesystem::exists(cache_folder));
}

TEST_F(Analyses, ThreadsShareOneOutcome) {
  Analysis analysis({{including}});
  auto other = std::async(std::launch::async, [&] { return analysis.wait().facts; });
  const auto facts = analysis.wait().facts;
  EXPECT_TRUE(facts);
  EXPECT_EQ(other.get(), facts);
}

}  // namespace
}  // namespace clsan::compiler
