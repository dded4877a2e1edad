#pragma once

#include <string>
#include <string_view>

#include "compiler/protocol/request.h"

/// A Request in a form that later versions of clsan can read, for the cache entries that give a binary's source.
///
/// It is CBOR, in which a struct is the array of its fields. A shorter array comes from an older clsan, and leaves the
/// newer fields at their defaults.
namespace clsan::compiler {

std::string encode_lasting(const Request& request);

/// Throws a std::exception for bytes that are not such a request.
Request decode_lasting(std::string_view bytes);

}  // namespace clsan::compiler
