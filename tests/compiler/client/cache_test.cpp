#include "compiler/client/cache.h"

#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "compiler/client/location.h"
#include "fixture.h"

namespace clsan::compiler {
namespace {

namespace fs = std::filesystem;

class Cache : public CompilerTest {
 protected:
  std::vector<fs::path> entries() {
    std::vector<fs::path> paths;
    for (const fs::path& path : fs::directory_iterator(cache_folder)) {
      if (path.filename().string().starts_with("test-")) paths.push_back(path);
    }
    return paths;
  }
};

TEST_F(Cache, KeepsSortsAndKeysApart) {
  cache::store("test", "key", "value");
  EXPECT_EQ(cache::load("test", "key"), "value");
  EXPECT_FALSE(cache::load("test", "other"));
  EXPECT_FALSE(cache::load("other", "key"));
}

TEST_F(Cache, DamageIsAMissAndIsRepaired) {
  cache::store("test", "key", "value");
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  for (const std::string& damaged : {std::string(), whole.substr(0, 9), whole + 'x', 'x' + whole.substr(1)}) {
    write_file(entry, damaged);
    EXPECT_FALSE(cache::load("test", "key"));
    cache::store("test", "key", "value");
    EXPECT_EQ(cache::load("test", "key"), "value");
  }
}

TEST_F(Cache, EvictsTheLeastRecentlyUsedAndOnlyItsOwn) {
  apply({.cache_size = 10 * 4096});
  fs::create_directories(cache_folder);
  write_file(cache_folder / "my-notes.clsan", "mine");
  cache::store("test", "favourite", "value");
  for (int key = 0; key < 50; ++key) {
    cache::store("test", std::to_string(key), "value");
    ASSERT_TRUE(cache::load("test", "favourite"));
    ASSERT_LE(entries().size(), 10U);
  }
  EXPECT_FALSE(cache::load("test", "0"));
  EXPECT_TRUE(cache::load("test", "49"));
  EXPECT_EQ(read_file(cache_folder / "my-notes.clsan"), "mine");
}

TEST_F(Cache, SizeZeroTouchesNothing) {
  apply({.cache_size = 0});
  cache::store("test", "key", "value");
  EXPECT_FALSE(fs::exists(cache_folder));
}

TEST_F(Cache, ParallelProcessesSeeOnlyWholeValues) {
  apply({.cache_size = 256U << 10U});
  constexpr int kWriters = 4;
  for (int writer = 0; writer < kWriters; ++writer) {
    if (::fork() != 0) continue;
    for (int round = 0; round < 100; ++round) {
      const std::string key = std::to_string(round % 20);
      cache::store("test", key, std::string(20000, 'a' + writer));
      const auto value = cache::load("test", key);
      if (value && *value != std::string(20000, value->front())) ::_exit(1);
    }
    ::_exit(0);
  }
  for (int writer = 0; writer < kWriters; ++writer) {
    int status = -1;
    ::wait(&status);
    EXPECT_EQ(status, 0);
  }
  EXPECT_THAT(entries().size(), ::testing::AllOf(::testing::Gt(0U), ::testing::Lt(20U)));
}

TEST_F(Cache, AnUnwritableFolderCostsOneNote) {
  write_file(folder / "file", "");
  const auto body = [&] {
    apply({.log_file = folder / "log", .cache_dir = folder / "file/cache"});
    cache::store("test", "one", "value");
    cache::store("test", "two", "value");
    ::_exit(cache::load("test", "one") ? 1 : 0);
  };
  EXPECT_EXIT(body(), ExitedWithCode(0), "");
  const std::string log = read_file(folder / "log");
  EXPECT_THAT(log, HasSubstr("cannot be written"));
  EXPECT_EQ(log.find("note:"), log.rfind("note:"));
}

TEST_F(Cache, OnlyMarkedEntriesOutliveAnUpgrade) {
  cache::store("test", "facts", "value");
  cache::store("test", "source", "value", cache::Valid::across_upgrades);
  // Other tests run the tool meanwhile, so this one changes only its own idea of where the tool is.
  auto& tool = const_cast<fs::path&>(tool_path());
  const fs::path old_tool = std::exchange(tool, folder / "upgraded");
  EXPECT_FALSE(cache::load("test", "facts"));
  EXPECT_TRUE(cache::load("test", "source", cache::Valid::across_upgrades));
  tool = old_tool;
}

}  // namespace
}  // namespace clsan::compiler
