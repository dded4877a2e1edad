#include "driver/status.h"

#include <fmt/format.h>

namespace clsan {

std::string status_name(cl_int status) {
#define CLSAN_NAMED(code) \
  case code:              \
    return fmt::format(#code " ({})", status)
  switch (status) {
    CLSAN_NAMED(CL_DEVICE_NOT_AVAILABLE);
    CLSAN_NAMED(CL_OUT_OF_RESOURCES);
    CLSAN_NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    CLSAN_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CLSAN_NAMED(CL_INVALID_VALUE);
    CLSAN_NAMED(CL_INVALID_COMMAND_QUEUE);
    CLSAN_NAMED(CL_INVALID_WORK_DIMENSION);
    CLSAN_NAMED(CL_INVALID_WORK_GROUP_SIZE);
    CLSAN_NAMED(CL_INVALID_WORK_ITEM_SIZE);
    CLSAN_NAMED(CL_INVALID_GLOBAL_OFFSET);
    CLSAN_NAMED(CL_INVALID_OPERATION);
    CLSAN_NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
      return fmt::format("error {}", status);
  }
#undef CLSAN_NAMED
}

}  // namespace clsan
