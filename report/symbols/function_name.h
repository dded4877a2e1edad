#pragma once

#include <string>
#include <string_view>

namespace clsan::report {

/// A frame's function as people write it: "app::Grid::step" for "void app::Grid<float>::step<2>(int) const". That also
/// leaves out what changes from one build to the next, such as the number of a lambda or of an optimiser's clone.
std::string plain_name(std::string_view function);

}  // namespace clsan::report
