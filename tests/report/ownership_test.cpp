#include "report/symbols/ownership.h"

#include <gmock/gmock.h>

#include "report/stack_text.h"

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
