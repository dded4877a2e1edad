#pragma once

#include <cstddef>

/// For a program that shows reports itself. The reporter implements these, and they are safe from any thread.
namespace clsan::report {

/// The report of that number in the Journal no longer fails the run, and is no longer held. False if there is none.
bool dismiss(std::size_t number) noexcept;

/// Keeps the text of later reports off standard error until the summary, and takes the descriptor for standard error.
void hold_text(int descriptor) noexcept;

}  // namespace clsan::report
