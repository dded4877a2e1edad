#pragma once

#include <functional>
#include <string>

#include "harness/matchers.h"
#include "harness/run.h"

/// A source says which findings its lines must get, in marks that end them:
///
///     out[0] = cells[7 + over];  //> oob-read; offset=32; hint~one past the end
///
/// A mark is a kind, and then fields that equal (=) or contain (~) a text. A line may have several marks.
namespace clsan::testing {

/// The findings are those that the marks describe, one for each and no more.
ResultMatcher FindsWhatIsMarkedIn(const std::string& source);

/// There were launches, and all of them ran twins.
ResultMatcher RanOnlyTwins();

/// A program that is correct when `over` is 0, and has the marked faults when it is 1.
using Faulty = std::function<void(Session& cl, int over)>;

/// Runs both forms.
void expect_marked_findings(const std::string& source, const Faulty& program, Device device = Device::any,
                            Mode mode = Mode::precise);

}  // namespace clsan::testing
