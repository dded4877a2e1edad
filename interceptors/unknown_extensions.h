#pragma once

namespace clsan::interceptors {

/// What to hand out for an extension function that has no hook. If its name shows that it could mislead a check, that
/// is a function which turns the check off at the first call. Otherwise it is the driver's own.
void* watch_unknown_function(const char* name, void* address);

}  // namespace clsan::interceptors
