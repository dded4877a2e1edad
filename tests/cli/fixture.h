#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/process.h"

namespace clsan::testing {

using ::testing::HasSubstr;
using ::testing::Not;

inline std::string helper(const std::string& name) {
  return std::filesystem::canonical(std::filesystem::path(HELPERS) / name);
}

/// A copy of the command beside an empty layer, so that these tests need no driver.
class CommandTest : public ::testing::Test {
 protected:
  CommandTest() { install(folder.path()); }

  static std::string install(const std::filesystem::path& prefix) {
    std::filesystem::create_directories(prefix / "bin");
    std::filesystem::create_directories(prefix / "lib");
    std::filesystem::copy_file(CLSAN_COMMAND, prefix / "bin/clsan");
    write_file(prefix / "lib/libclsan.so", "");
    return prefix / "bin/clsan";
  }

  Outcome run(const std::vector<std::string>& arguments, Environment environment = {}, const std::string& input = {}) {
    for (const char* name : {"CLSAN_OPTIONS", "CLSAN_SESSION", "OPENCL_LAYERS", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
      environment.try_emplace(name);
    }
    environment["CLSAN"] = command;
    environment["ANNOUNCE"] = helper("announce");
    return run_process({arguments, environment, folder.path(), input});
  }

  Outcome clsan(std::vector<std::string> arguments, const Environment& environment = {}) {
    arguments.insert(arguments.begin(), command);
    return run(arguments, environment);
  }

  /// The script finds the command in $CLSAN, and the stand-in for the layer in $ANNOUNCE.
  Outcome shell(const std::string& script) { return run({"bash", "-c", script}); }

  void write_program(const std::string& name, const std::string& text) {
    write_file(folder / name, text);
    std::filesystem::permissions(folder / name, std::filesystem::perms::owner_all);
  }

  TempFolder folder;
  std::string command = folder / "bin/clsan";
};

}  // namespace clsan::testing
