#pragma once

#include <string>
#include <string_view>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

/// Messages as bytes, for clsan-compiler's standard streams and for the cache. protocol.cpp lists the message
/// types, and each struct lists its fields in serialize(), for the library cereal. Only the clsan that wrote the bytes
/// can read them; lasting_request.h has the one form that others can.
namespace clsan::compiler {

/// Strings may hold any bytes.
template <class T>
std::string encode(const T& message);

/// Throws a std::exception for bytes that are not such a message.
template <class T>
T decode(std::string_view bytes);

}  // namespace clsan::compiler
