#pragma once

namespace clsan::interceptors {

/// Whether the program can set kernel arguments through an extension function, unseen.
bool arguments_may_be_set_unseen();

}  // namespace clsan::interceptors
