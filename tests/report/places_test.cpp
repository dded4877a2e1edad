#include <gtest/gtest.h>

#include "report/suppressions.h"
#include "report/symbols/function_name.h"
#include "support/process.h"

namespace clsan::report {
namespace {

TEST(PlainName, LeavesOutTypesParametersAndClones) {
  const std::pair<const char*, const char*> kCases[] = {
      {"main", "main"},
      {"<module>", "<module>"},
      {"step.isra.0", "step"},
      {"step(int) [clone .cold]", "step"},
      {"app::name[abi:cxx11](std::vector<int, std::allocator<int> > const&)", "app::name"},
      {"unsigned long app::Grid<float>::step<2>(int) const &", "app::Grid::step"},
      {"std::pair<int, int> make<int>(void (*)(int))", "make"},
      {"(anonymous namespace)::step()", "::step"},
      {"Grid::step() const::{lambda(int)#2}::operator()(int) const", "Grid::step::::operator"},
  };
  for (const auto& [function, name] : kCases) EXPECT_EQ(plain_name(function), name);
}

Suppressions suppressions_of(const std::string& rules) {
  const testing::TempFolder folder;
  testing::write_file(folder / "rules", rules);
  config::Options options;
  options.suppressions = folder / "rules";
  return Suppressions{options};
}

bool covers(const std::string& rules, const Finding& finding) {
  Symbolizer symbolizer;
  return suppressions_of(rules).cover(finding, symbolizer);
}

TEST(SuppressedPlace, FunctionIsTheHelperOrItsKernel) {
  const Finding finding{.kernel = "blur", .file = "<source>", .line = 7, .function = "pixel_at"};
  EXPECT_TRUE(covers("function=pixel_* line=7", finding));
  EXPECT_TRUE(covers("function=blur", finding));
  EXPECT_FALSE(covers("function=blur line=7", finding));
  EXPECT_FALSE(covers("function=pixel", finding));
}

TEST(SuppressedPlace, EitherAccessOfARaceCounts) {
  const Finding race{.file = "<source>", .line = 7, .other = Excerpt{"./lib/../tile.h", 9}};
  EXPECT_TRUE(covers("line=9", race));
  EXPECT_TRUE(covers("file=./tile.h line=9", race));
  EXPECT_FALSE(covers("file=tile.h line=7", race));
}

struct Uploader {
  [[gnu::noinline]] static Finding fail(int /*unused*/) { return {.stacks = {{"called at", Stack::capture()}}}; }
};

TEST(SuppressedPlace, MemberFunctionNeedsNeitherNamespacesNorParameters) {
  const Finding finding = Uploader::fail(0);
  EXPECT_TRUE(covers("function=fail", finding));
  EXPECT_TRUE(covers("function=*TestBody", finding));
  EXPECT_FALSE(covers("function=int", finding));
}

TEST(SuppressedPlace, OnlyRulesThatMayNameHostCodeCostStacks) {
  EXPECT_FALSE(suppressions_of("kernel=a line=3\nfile=<source> function=f\nfile=*.cl").need_stacks());
  EXPECT_TRUE(suppressions_of("function=f").need_stacks());
  EXPECT_TRUE(suppressions_of("file=main.c").need_stacks());
}

}  // namespace
}  // namespace clsan::report
