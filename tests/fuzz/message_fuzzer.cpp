// What a worker with damaged memory might send. Whatever is accepted must be safe to read whole, and to send
// on.
#include <cstdlib>
#include <cstring>
#include <lazyplug/detail/convert.hpp>
#include <numeric>

#include "runtime/calls/value_check.hpp"
#include "runtime/isolation/briefing.hpp"
#include "runtime/isolation/tensor_copy.hpp"

namespace {

using namespace lazyplug;
using namespace lazyplug::isolation;

struct NoReferences final : References {
  Reference Export(const lazyplug_value&) override { std::abort(); }
  Value Import(uint32_t, const Reference&) override { return {}; }
};

void RequireInside(const char* begin, size_t size, const Segment& segment) {
  volatile char sum =
      std::accumulate(begin, begin + size, char{0});  // for the sanitizer, if it is on the heap
  static_cast<void>(sum);
  const auto offset = reinterpret_cast<uintptr_t>(begin) - reinterpret_cast<uintptr_t>(segment->data());
  if (offset < segment->size() && size > segment->size() - offset) std::abort();
}

void ReadAll(std::span<const lazyplug_value> values, const Segment& segment) {
  for (const lazyplug_value& value : values) {
    if (value.kind == LAZYPLUG_TENSOR) {
      const Reach reach = ReachOf(*value.as.tensor).value();
      RequireInside(FirstElement(*value.as.tensor) - reach.before, reach.size, segment);
    } else if (value.kind == LAZYPLUG_PACKED) {
      RequireInside(value.as.bytes, value.size * (value.reserved >> 8) / 8, segment);
    } else if (value.kind == LAZYPLUG_STR || value.kind == LAZYPLUG_BYTES ||
               value.kind == LAZYPLUG_FILE_PATH) {
      RequireInside(value.as.bytes, value.size, segment);
    }
    ReadAll(runtime::ItemsOf(value), segment);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto segments = std::make_shared<Segments>();
  static const Segment shared[] = {std::make_shared<platform::SharedMemory>(4096)};
  static float numbers[6];
  static const Tensor argument = Tensor::View(numbers, {2, 3});
  const lazyplug_value asked[] = {detail::Convert<Tensor>::Borrow(argument)};
  NoReferences references;
  try {
    const Received received = Unpack({reinterpret_cast<const char*>(data), size}, shared, asked, references);
    ReadAll(received.message.values, shared[0]);
    const Packet again = Pack(received.message, asked, nullptr, *segments, references);
    try {
      Unpack(std::string_view(again.bytes).substr(sizeof(uint32_t)), again.segments, asked, references);
    } catch (const Exception&) {
      std::abort();
    }
    if (received.message.subject == Subject::kError) ErrorFrom(received.message);
    if (received.message.subject == Subject::kLoaded) LoadFrom(received.message);
  } catch (const Exception&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
