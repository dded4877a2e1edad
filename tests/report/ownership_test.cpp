#include "report/symbols/ownership.h"

#include <gmock/gmock.h>

#include "report/stack_text.h"
#include "support/process.h"

namespace clsan::report {
namespace {

TEST(Ownership, HeadersOfOtherProjectsAreLibraries) {
  for (const char* file :
       {"/usr/include/CL/opencl.hpp", "/opt/conda/include/vexcl/vector.hpp", "/app/boost_1_81/boost/compute/kernel.hpp",
        "/app/build/_deps/clblast-src/src/routine.cpp", "/app/src/CL/cl2.hpp"}) {
    EXPECT_TRUE(is_library_source(file, "/app/src/main.cpp")) << file;
  }
  for (const char* file : {"/app/src/main.cpp", "/app/src/util.h", "/app/include/app/queue.h"})
    EXPECT_FALSE(is_library_source(file, "/app/src/main.cpp")) << file;
  EXPECT_TRUE(is_library_source("/usr/include/CL/opencl.hpp", "/usr/src/app/main.cpp"));
  EXPECT_FALSE(is_library_source("/home/boost/util.h", "/home/boost/main.cpp"));
}

TEST(Ownership, FunctionGoesByItsOwnNamespaceAndNotByItsTypes) {
  EXPECT_TRUE(is_library_function("Point boost::compute::fill<Point, int>(Point const&) const"));
  EXPECT_TRUE(is_library_function("cl::CommandQueue::finish() const"));
  EXPECT_FALSE(is_library_function("std::vector<int, std::allocator<int> > solve<float>(cl::Buffer)"));
  EXPECT_FALSE(is_library_function("main"));
}

TEST(Ownership, InACheckoutOfTinygradOnlyThePackageIsALibrary) {
  const testing::TempFolder folder;
  const std::filesystem::path checkout = folder / "tinygrad";
  std::filesystem::create_directories(checkout / "tinygrad");
  testing::write_file(checkout / "tinygrad/__init__.py", "");
  EXPECT_TRUE(is_library_script((checkout / "tinygrad/runtime/ops_cl.py").string()));
  EXPECT_FALSE(is_library_script((checkout / "examples/mnist.py").string()));
}

std::vector<std::string> without_runtime(std::vector<Frame> frames) {
  skip_runtime_frames(frames);
  std::vector<std::string> functions;
  std::ranges::transform(frames, std::back_inserter(functions), &Frame::function);
  return functions;
}

TEST(Ownership, SyclRuntimeAndItsHeadersAreSkippedButNoOtherLibrary) {
  const Frame runtime{.function = "urEnqueue", .module = "/lib/libur_loader.so.0", .is_library = true};
  const Frame header{.function = "sycl::queue::submit", .module = "/app", .is_library = true};
  const Frame gemm{.function = "gemm", .module = "/lib/libblas.so", .is_library = true};
  const Frame own{.function = "main", .module = "/app"};
  EXPECT_THAT(without_runtime({runtime, header, own}), ::testing::ElementsAre("main"));
  EXPECT_THAT(without_runtime({runtime, gemm, own}), ::testing::ElementsAre("gemm", "main"));
  EXPECT_THAT(without_runtime({runtime}), ::testing::ElementsAre("urEnqueue"));
}

std::string shown(std::vector<Frame> frames) {
  std::string text;
  add_backtraces(text, std::vector<Backtrace>{{"at", std::move(frames)}}, Depth::full);
  return text;
}

Frame in_library(std::string function) { return {std::move(function), "/usr/include/lib.h", 1, "", 0, true}; }

TEST(StackText, ShowsBothEndsOfALibraryAndThenTheUsersCalls) {
  const std::string long_name = "sort<" + std::string(200, 'T') + ">(int)";
  EXPECT_EQ(shown({in_library("enqueue"),
                   in_library("b"),
                   in_library("c"),
                   in_library("d"),
                   in_library(long_name),
                   {"step", "a.cpp", 2},
                   in_library("for_each"),
                   {"test", "a.cpp", 3},
                   in_library("runner")}),
            R"(  at  enqueue  lib.h:1
      b  lib.h:1
      ...
      sort<...>(...)  lib.h:1
      step  a.cpp:2
      ...
      test  a.cpp:3
)");
}

TEST(StackText, StackWithNoneOfTheUsersCallsShowsItsInnermost) {
  EXPECT_EQ(shown({in_library("a"), in_library("b")}), "  at  a  lib.h:1\n      b  lib.h:1\n");
}

TEST(StackText, NotebookCellsAreCalledSo) {
  EXPECT_EQ(shown({{"f", "/tmp/ipykernel_51/3981.py", 2}, {"g", "<ipython-input-7-5a1f>", 3}, {"h", "/a/3981.py", 4}}),
            "  at  f  <cell>:2\n      g  <cell 7>:3\n      h  3981.py:4\n");
}

}  // namespace
}  // namespace clsan::report
