#pragma once

#include <string>
#include <string_view>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

/// Messages as bytes, for clsan-compiler's standard streams and for the cache. protocol.cpp lists the message types.
namespace clsan::compiler {

/// Strings may hold any bytes.
template <class T>
std::string encode(const T& message);

/// Throws a std::exception for bytes that are not such a message.
template <class T>
T decode(std::string_view bytes);

}  // namespace clsan::compiler
