#pragma once

#include <string>
#include <string_view>

#include "report/finding.h"
#include "shadow/launch.h"
#include "support/text.h"

/// The phrases and fields that findings share, so that each thing has one name.
namespace clsan::shadow {

std::string_view noun_for(const Object& object);
/// "a" or "an", as its noun needs.
std::string_view article_for(const Memory& memory);

/// "points (argument 0)", or "argument 0" when the name is unknown.
std::string argument_label(const Signature& signature, std::uint32_t index);

/// The parameter as the kernel declares it, such as "global const float*".
std::string declaration_of(const Parameter& parameter);

/// The argument's value: a number, a buffer's size and so on.
std::string value_of(const Parameter& parameter, const Argument& argument);

/// "1024" or "16 x 16".
std::string extent(const std::array<size_t, 3>& sizes, cl_uint dimensions);

/// "global size 1024, local size 64".
std::string sizes_of(const Geometry& geometry);

/// "launch 3" or "one of its launches from 3 to 9".
std::string launches_of(const LaunchRange& run);

/// Lines with the sizes and arguments of the launch, or of the first and last when they differ.
std::vector<std::string> describe(const LaunchRange& run);

/// "byte 16" or "bytes 16 to 19".
std::string byte_range(std::int64_t first, std::int64_t last);

/// The first bytes of a hit in hexadecimal.
std::string bytes_of(const ChangedBytes& changed);

/// A finding about one argument, with the fields that name it filled in.
report::Finding about_argument(report::Kind kind, const Signature& signature, std::uint32_t index);

/// Makes the finding name and quote a place in the source.
void place_at(report::Finding& finding, const compiler::Position& position);

report::LabelledStack creation_of(const Object& object);

}  // namespace clsan::shadow
