#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "config/paths.h"
#include "report/reporter.h"
#include "support/process.h"

namespace clsan::compiler {

using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::read_file;
using testing::write_file;

/// Gives each test an empty cache.
class CompilerTest : public ::testing::Test {
 protected:
  CompilerTest() { apply({}); }

  void apply(config::Options options) {
    if (options.cache_dir.empty()) options.cache_dir = config::literal_pattern(cache_folder.string());
    report::start(options);
  }

  testing::TempFolder folder;
  std::filesystem::path cache_folder = folder / "cache";
};

}  // namespace clsan::compiler
