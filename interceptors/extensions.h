#pragma once

namespace clsan::interceptors {

/// Whether the program can set kernel arguments through an extension function, unseen.
bool shadow::visibility().unseen_arguments;

}  // namespace clsan::interceptors
