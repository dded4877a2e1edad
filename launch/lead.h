#pragma once

#include "shadow/context.h"

namespace clsan::launch {

/// To be called after a stopgap has been enqueued, with no lock held. It keeps the host a few such launches ahead of
/// the device, and no more. The device stays busy, and the later launches get the cheaper twin.
void limit_lead(const shadow::Queue& queue) noexcept;

}  // namespace clsan::launch
