#include "plugcheck/platform/memory_use.hpp"

#include <mach/mach.h>

namespace plugcheck::platform {

MemoryUse::MemoryUse() {
  mach_task_basic_info_data_t info{};
  mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
  ::task_info(mach_task_self(), MACH_TASK_BASIC_INFO, reinterpret_cast<task_info_t>(&info), &count);
  anonymous_ = static_cast<std::int64_t>(info.resident_size);
}

}  // namespace plugcheck::platform
