// Interfaces: tables of C function pointers that a host defines and plugins provide.
#pragma once

#include <lazyplug/plugin.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace lazyplug {

// A table starts with `uint32_t size` and only grows at its end. Its id is Table::kId; for a struct from a
// C header, specialise this instead.
template <class Table>
inline constexpr const char* kInterfaceId = Table::kId;

// A loaded provider. Call it as `codec->encode(codec.state(), ...)`, from any thread that the interface
// allows. Nothing can make such a call fail cleanly, so the plugins keep running while a host holds one, even
// past Close.
template <class Table>
class Interface {
  static_assert(std::is_trivially_copyable_v<Table> && std::is_standard_layout_v<Table>);

 public:
  Interface(const lazyplug_provider& provider, std::shared_ptr<void> keep_alive)
      : state_(provider.state), name_(provider.name), keep_alive_(std::move(keep_alive)) {
    uint32_t size = 0;
    std::memcpy(&size, provider.table, sizeof size);
    std::memcpy(static_cast<void*>(&table_), provider.table, std::min<size_t>(size, sizeof(Table)));
  }

  // Entries that an older provider lacks are null.
  const Table* operator->() const noexcept { return &table_; }
  void* state() const noexcept { return state_; }
  // The plugin that provides it.
  std::string_view name() const noexcept { return name_; }

 private:
  Table table_{};
  void* state_;
  const char* name_;
  std::shared_ptr<void> keep_alive_;
};

}  // namespace lazyplug
