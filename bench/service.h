#pragma once

#include <string>

namespace clsan::bench {

/// The life of a worker process: times workloads on request until the socket is shut.
void serve(int socket, const std::string& platform);

}  // namespace clsan::bench
