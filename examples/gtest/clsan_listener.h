// Makes each GoogleTest test a scope of clsan's, and fails the test that caused an error.

#pragma once

#include <clsan.h>
#include <gtest/gtest.h>

#include <string>

class ClsanListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    clsan_begin_scope((std::string(test.test_suite_name()) + "." + test.name()).c_str());
    first_ = clsan_count(CLSAN_ANY);
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    clsan_end_scope();
    for (size_t number = first_; number < clsan_count(CLSAN_ANY); ++number) {
      if (clsan_report_flags(number) & CLSAN_FAILURE) ADD_FAILURE_AT(test.file(), test.line()) << text_of(number);
    }
  }

  static std::string text_of(size_t number) {
    std::string text(clsan_get_report(number, CLSAN_TEXT, nullptr, 0), '\0');
    clsan_get_report(number, CLSAN_TEXT, text.data(), text.size() + 1);
    return text;
  }

  size_t first_ = 0;
};
