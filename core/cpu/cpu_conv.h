#pragma once

#include "core/cpu/queue_scheduler.h"

namespace mscred::cpu {

std::unique_ptr<ConvLayer> makeCpuConvLayer(CpuContext& context, QueueScheduler& scheduler,
                                            const ConvSpec& spec);

}  // namespace mscred::cpu
