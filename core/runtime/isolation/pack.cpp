#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>

#include "base/text.hpp"
#include "catalog/index/bytes.hpp"
#include "runtime/calls/marshal.hpp"
#include "runtime/isolation/message.hpp"
#include "runtime/isolation/tensor_copy.hpp"
#include "runtime/reports/errors.hpp"

namespace lazyplug::isolation {
namespace {

// Shorter runs go through the socket.
constexpr size_t kLeastSharedBytes = size_t{32} << 10;
constexpr size_t kCacheLine = 64;

[[noreturn]] void CannotCross(ErrorCode code, std::string what, std::string remedy) {
  detail::Throw(
      runtime::Describe({code, std::move(what) + " cannot cross to another process", std::move(remedy)}));
}

bool IsRunOfBytes(const lazyplug_value& value) {
  return value.kind == LAZYPLUG_STR || value.kind == LAZYPLUG_BYTES || value.kind == LAZYPLUG_FILE_PATH ||
         value.kind == LAZYPLUG_PACKED;
}

size_t BytesOf(const lazyplug_value& run) {
  return run.kind == LAZYPLUG_PACKED ? run.size * (run.reserved >> 8) / 8 : run.size;
}

class Packer {
 public:
  Packer(Segments& segments, References& references) : segments_(segments), references_(references) {}

  Packet Run(const Message& message, std::span<const lazyplug_value> asked, const Signature* signature) {
    uint64_t place = 0;
    runtime::ForEachOfKind(LAZYPLUG_TENSOR, asked,
                           [&](const lazyplug_value& tensor) { asked_.emplace(tensor.as.tensor, ++place); });
    for (size_t i = 0; i < message.values.size(); ++i)
      Survey(message.values[i], signature != nullptr && i < signature->parameters.size()
                                    ? &signature->parameters[i].type
                                    : nullptr);
    if (!pieces_.empty()) Share();

    out_.bytes().assign(sizeof(uint32_t), '\0');
    out_.Number(static_cast<uint64_t>(message.subject));
    out_.Number(message.number);
    out_.String(message.text);
    WriteItems(message.values);
    packet_.bytes = std::move(out_.bytes());
    if (packet_.bytes.size() > kMostMessageBytes)
      CannotCross(ErrorCode::kInvalidArgument, "more than 1 GiB of small values",
                  "pass them as a tensor or as bytes");
    const auto size = static_cast<uint32_t>(packet_.bytes.size() - sizeof(uint32_t));
    std::memcpy(packet_.bytes.data(), &size, sizeof size);
    return std::move(packet_);
  }

 private:
  // Memory that must get into a segment, in the order in which the values come.
  struct Piece {
    const lazyplug_tensor* tensor;  // null for a run of bytes
    bool written;
    const char* begin;
    size_t size;
    size_t segment = 0;
    size_t offset = 0;
  };

  void Survey(const lazyplug_value& value, const Type* type) {
    if (value.kind == LAZYPLUG_TENSOR && !asked_.contains(value.as.tensor)) {
      const lazyplug_tensor& tensor = *value.as.tensor;
      const std::optional<Reach> reach = ReachOf(tensor);
      if (!reach || tensor.device_type != LAZYPLUG_DEVICE_CPU)
        CannotCross(ErrorCode::kUnavailable, "a tensor that is not in ordinary memory", "copy it to the CPU");
      const bool written = type != nullptr && type->writable;
      if (reach->size > 0)
        pieces_.push_back({&tensor, written, FirstElement(tensor) - reach->before, reach->size});
    } else if (IsRunOfBytes(value) && BytesOf(value) >= kLeastSharedBytes) {
      pieces_.push_back({nullptr, false, value.as.bytes, BytesOf(value)});
    } else if (value.kind == LAZYPLUG_OBJECT) {
      CannotCross(ErrorCode::kUnavailable, "a Python object",
                  "declare its type, or do not isolate the plugin");
    }
    const std::span<const lazyplug_value> items = runtime::ItemsOf(value);
    for (size_t i = 0; i < items.size(); ++i)
      Survey(items[i], type != nullptr ? &runtime::ItemType(value, *type, i) : nullptr);
  }

  // Pieces that overlap stay so, and each keeps its place in a cache line.
  void Share() {
    std::vector<Piece*> to_copy;
    for (Piece& piece : pieces_) {
      if (Segment home = segments_.Holding(piece.begin, piece.begin + piece.size)) {
        piece.offset = static_cast<size_t>(piece.begin - home->data());
        piece.segment =
            static_cast<size_t>(std::ranges::find(packet_.segments, home) - packet_.segments.begin());
        if (piece.segment == packet_.segments.size()) packet_.segments.push_back(std::move(home));
      } else {
        to_copy.push_back(&piece);
      }
    }
    if (to_copy.empty()) return;
    std::ranges::sort(to_copy, {}, &Piece::begin);
    uintptr_t region = 0, region_end = 0;
    size_t region_offset = 0, total = 0;
    for (Piece* piece : to_copy) {
      const auto begin = reinterpret_cast<uintptr_t>(piece->begin);
      if (begin >= region_end)
        region = begin, region_offset = (total / kCacheLine + 1) * kCacheLine + begin % kCacheLine;
      region_end = std::max(region_end, begin + piece->size);
      total = region_offset + (region_end - region);
      piece->offset = region_offset + (begin - region);
      piece->segment = packet_.segments.size();
    }
    char* shared = packet_.segments.emplace_back(segments_.Take(total))->data();
    for (const Piece* piece : to_copy) {
      if (piece->tensor == nullptr) {
        std::memcpy(shared + piece->offset, piece->begin, piece->size);
        continue;
      }
      char* first = shared + piece->offset + (FirstElement(*piece->tensor) - piece->begin);
      CopyElements(*piece->tensor, FirstElement(*piece->tensor), first, Gaps::kMayBeCopied);
      if (piece->written) packet_.written.emplace_back(piece->tensor, first);
    }
  }

  void WriteItems(std::span<const lazyplug_value> items) {
    out_.Number(items.size());
    for (const lazyplug_value& item : items) Write(item);
  }

  void WritePlace() {
    const Piece& piece = pieces_[next_piece_++];
    out_.Number(piece.segment + 1);
    out_.Number(piece.offset);
  }

  void Write(const lazyplug_value& value) {
    out_.Number(value.kind);
    if (value.kind == LAZYPLUG_NONE) return;
    if (value.kind < LAZYPLUG_STR) return out_.Number(std::bit_cast<uint64_t>(value.as));
    if (value.kind == LAZYPLUG_TENSOR) return WriteTensor(*value.as.tensor);
    if (IsRunOfBytes(value)) {
      if (value.kind == LAZYPLUG_PACKED) out_.Number(value.reserved);
      out_.Number(value.size);
      if (BytesOf(value) >= kLeastSharedBytes) return WritePlace();
      out_.Number(0);
      return out_.String({value.as.bytes, BytesOf(value)});
    }
    if (value.kind != LAZYPLUG_HANDLE && value.kind != LAZYPLUG_CALLABLE)
      return WriteItems(runtime::ItemsOf(value));
    const Reference reference = references_.Export(value);
    out_.Number(reference.id);
    out_.Number(reference.coming_home ? 1 : 0);
    out_.String(reference.name);
    out_.String(reference.call);
  }

  void WriteTensor(const lazyplug_tensor& tensor) {
    const auto argument = asked_.find(&tensor);
    out_.Number(argument != asked_.end() ? argument->second : 0);
    if (argument != asked_.end()) return;
    out_.Number(tensor.dtype.code);
    out_.Number(tensor.dtype.bits);
    out_.Number(tensor.flags & LAZYPLUG_TENSOR_READ_ONLY);
    out_.Number(static_cast<uint64_t>(tensor.ndim));
    for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
      out_.Number(static_cast<uint64_t>(tensor.shape[axis]));
      out_.Number(static_cast<uint64_t>(tensor.strides[axis]));
    }
    if (std::count(tensor.shape, tensor.shape + tensor.ndim, 0) == 0) WritePlace();
  }

  Segments& segments_;
  References& references_;
  std::unordered_map<const lazyplug_tensor*, uint64_t> asked_;  // their places count from 1
  std::vector<Piece> pieces_;
  size_t next_piece_ = 0;
  catalog::ByteWriter out_;
  Packet packet_;
};

}  // namespace

void Packet::CopyBack() const {
  for (const auto& [tensor, copy] : written)
    CopyElements(*tensor, copy, FirstElement(*tensor), Gaps::kMustStay);
}

Packet Pack(const Message& message, std::span<const lazyplug_value> asked, const Signature* signature,
            Segments& segments, References& references) {
  return Packer(segments, references).Run(message, asked, signature);
}

}  // namespace lazyplug::isolation
