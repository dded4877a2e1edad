#include "fixture.h"

namespace clsan::testing {
namespace {

class Loader : public CommandTest {
 protected:
  std::string system_loader = run({helper("which_linked")}).out;
  std::string own_loader = helper("with_layers/libOpenCL.so.1") + '\n';
  Environment cuda_first{{"LD_LIBRARY_PATH", helper("without_layers")}};
};

TEST_F(Loader, OneWithoutLayersOnTheLibraryPathIsReplaced) {
  ASSERT_THAT(run({helper("which_linked")}, cuda_first).out, HasSubstr("without_layers"));
  EXPECT_EQ(clsan({helper("which_linked")}, cuda_first).out, system_loader);
}

TEST_F(Loader, OneWithoutLayersIsReplacedForAScriptsChildren) {
  write_program("script", "#!/bin/sh\ncd /\n\"$1\"\n");
  EXPECT_EQ(clsan({"./script", helper("which_linked")}, cuda_first).out, system_loader);
}

TEST_F(Loader, OneWithoutLayersIsReplacedForDlopen) {
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
    EXPECT_EQ(clsan({helper("which_opened"), name}, cuda_first).out, system_loader) << name;
  }
}

TEST_F(Loader, OneWithoutLayersInTheProgramsSearchPathIsReplaced) {
  for (const char* program : {"which_runpath", "which_rpath"}) {
    ASSERT_THAT(run({helper(program)}).out, HasSubstr("without_layers"));
    std::filesystem::create_symlink(helper(program), folder / program);
    EXPECT_EQ(clsan({folder / program}).out, system_loader) << program;
  }
}

TEST_F(Loader, AProgramWithAddressSanitizerStillStarts) {
  if (!std::filesystem::exists(HELPERS "/which_asan")) GTEST_SKIP() << "this build has a sanitizer of its own";
  const auto outcome = clsan({helper("which_asan")}, {{"ASAN_OPTIONS", "detect_leaks=0"}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, system_loader);
}

TEST_F(Loader, TheUsersOwnOneWithLayersIsKept) {
  const Environment own_first{{"LD_LIBRARY_PATH", helper("with_layers")}};
  EXPECT_EQ(clsan({helper("which_linked")}, own_first).out, own_loader);
  EXPECT_EQ(clsan({helper("which_rpath")}, own_first).out, own_loader);
  EXPECT_EQ(clsan({helper("which_own_rpath")}, cuda_first).out, own_loader);
}

TEST_F(Loader, ABundledOneGetsNoSecondBesideIt) {
  const std::string bundled = helper("bundled/libOpenCL-1a2b3c.so.1");
  EXPECT_EQ(clsan({helper("which_opened"), bundled}, cuda_first).out, bundled + '\n');
  EXPECT_EQ(clsan({helper("which_opened_rpath"), bundled}).out, bundled + '\n');
}

TEST_F(Loader, NothingChangesWhenTheUsualOneHasLayers) {
  EXPECT_EQ(clsan({"printenv", "LD_LIBRARY_PATH", "LD_PRELOAD"}).out, "");
}

TEST_F(Loader, OneThatCannotBeReplacedIsNamed) {
  const std::string cuda = helper("without_layers/libOpenCL.so.1");
  const auto outcome =
      clsan({helper("which_linked")}, {{"LD_PRELOAD", cuda}, {"ASAN_OPTIONS", "verify_asan_link_order=0"}});
  EXPECT_EQ(outcome.out, cuda + '\n');
  EXPECT_THAT(outcome.err, HasSubstr(cuda + "' ignores layers"));
}

}  // namespace
}  // namespace clsan::testing
