#include "report/symbols/stack.h"

#include <alloca.h>
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <thread>

#include "optimized.h"
#include "report/symbols/symbolizer.h"
#include "support/process.h"

namespace clsan::report {
namespace {

namespace fs = std::filesystem;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

fs::path plugin(const std::string& name) { return fs::path(PLUGIN_FOLDER) / ("lib" + name + ".so"); }

/// A stack that passes through the library, which is unloaded again. Its first frame is in the library.
Stack capture_through(const fs::path& library, const char* entry) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  Stack stack;
  reinterpret_cast<void (*)(Stack (*)(), Stack*)>(dlsym(handle, entry))(Stack::capture, &stack);
  dlclose(handle);
  return stack;
}

Stack capture_at_depth(int depth) { return depth == 0 ? Stack::capture() : capture_at_depth(depth - 1); }

std::vector<Frame> frames_of(Stack stack) { return Symbolizer().frames(stack); }

TEST(Stack, OneSiteGivesEqualStacksAndAnotherDoesNot) {
  std::vector<Stack> stacks(2);
  for (Stack& stack : stacks) stack = Stack::capture();
  EXPECT_EQ(stacks[0], stacks[1]);
  EXPECT_NE(stacks[0], Stack::capture());
}

/// Below it, a frame whose size is known only at run time.
[[gnu::noinline]] void capture_under(std::size_t bytes, Stack& stack) {
  char* volatile room = static_cast<char*>(alloca(bytes));
  stack = Stack::capture();
  room[0] = 0;
}

TEST(Stack, SitesThatDifferOnlyFurtherOutStayApartWhenTheyRecur) {
  for (std::size_t round = 0; round < 40; ++round) {
    std::array<Stack, 2> stacks;
    const std::uint32_t line = __LINE__;
    capture_under(16 + round % 5 * 16, stacks[0]);
    capture_under(16 + round % 3 * 16, stacks[1]);
    EXPECT_EQ(stacks[0].addresses()[0], stacks[1].addresses()[0]);
    EXPECT_NE(stacks[0], stacks[1]);
    if (round % 13 == 0) {
      EXPECT_EQ(frames_of(stacks[1]).at(1).line, line + 2);
    }
  }
}

TEST(Stack, DeepRecursionIsCutShort) { EXPECT_EQ(capture_at_depth(100).addresses().size(), 64); }

TEST(Stack, EmptyStackHasNoFrames) { EXPECT_TRUE(frames_of(Stack()).empty()); }

TEST(Stack, RunsFromTheCallersLineDownToMain) {
  const auto [stack, line] = std::pair(Stack::capture(), __LINE__);
  const auto frames = frames_of(stack);
  EXPECT_THAT(frames.at(0).function, HasSubstr("TestBody"));
  EXPECT_THAT(frames.at(0).file, EndsWith("/stack_test.cpp"));
  EXPECT_EQ(frames.at(0).line, line);
  EXPECT_EQ(frames.back().function, "main");
}

TEST(Stack, InlinedCallsGetFramesOfTheirOwn) {
  const auto frames = frames_of(capture_in_optimized_code());
  EXPECT_EQ(frames.at(0).function, "inlined_helper()");
  EXPECT_EQ(frames.at(0).line, 100);
  EXPECT_EQ(frames.at(1).function, "capture_in_optimized_code()");
  EXPECT_EQ(frames.at(1).line, 200);
}

TEST(Stack, ThreadsStackLeavesOutTheCLibrary) {
  Stack stack;
  std::thread([&] { stack = Stack::capture(); }).join();
  const auto frames = frames_of(stack);
  ASSERT_THAT(frames.at(0).function, HasSubstr("operator()"));
  EXPECT_THAT(frames.back().module, Not(HasSubstr("libc.so")));
}

TEST(Stack, LoaderAndLayersAreLeftOutAtTheTop) {
  for (const char* name : {"OpenCL-0a1b2c3d", "other_layer"}) {
    EXPECT_THAT(frames_of(capture_through(plugin(name), "first")).at(0).function, HasSubstr("capture_through")) << name;
  }
}

TEST(Stack, StrippedLibraryGivesModuleAndOffset) {
  const Frame frame = frames_of(capture_through(plugin("stripped"), "first")).at(0);
  EXPECT_EQ(frame.module, plugin("stripped"));
  EXPECT_EQ(frame.file, "");
  EXPECT_LT(frame.address, fs::file_size(plugin("stripped")));
}

TEST(Stack, UnloadedLibraryIsNotTakenForTheOneLoadedInItsPlace) {
  std::vector<Stack> stacks;
  for (const char* name : {"first", "second"}) stacks.push_back(capture_through(plugin(name), name));
  Symbolizer symbolizer;
  EXPECT_EQ(symbolizer.frames(stacks[0]).at(0).function, "first");
  EXPECT_EQ(symbolizer.frames(stacks[1]).at(0).function, "second");
}

TEST(Stack, LibraryRebuiltSinceTheCaptureGivesNoNames) {
  const testing::TempFolder folder;
  const fs::path library = folder / "libplugin.so";
  fs::copy_file(plugin("first"), library);
  const Stack stack = capture_through(library, "first");
  fs::copy_file(plugin("second"), library, fs::copy_options::overwrite_existing);
  const Frame frame = frames_of(stack).at(0);
  EXPECT_EQ(frame.module, library);
  EXPECT_EQ(frame.function, "");
}

}  // namespace
}  // namespace clsan::report
