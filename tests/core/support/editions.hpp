// The plugin `fragile`, in any edition.
#pragma once

#include <thread>

#include "core/support/sandbox.hpp"

namespace lazyplug::test {

struct Edition {
  static constexpr char kId[] = "test.edition/1";
  uint32_t size;
  int64_t (*get)(void* state);
};

class EditionSandbox : public Sandbox {
 protected:
  void InstallEdition(int edition, const std::string& version = "1.0.0", const fs::path& folder = {}) const {
    std::string library = library_;
    library.replace(edition_at_, 4, std::to_string(10000 + edition).substr(1));
    WriteEdited(folder / Library("fragile"), library.replace(version_at_, 5, version));
    Write(folder / "fragile.toml", Replace(manifest_, "1.0.0", version));
  }

  template <class Signature>
  static Function<Signature> Get(const Registry& registry, const std::string& name) {
    return registry.Function<Signature>("fragile." + name).value();
  }

  // For what another thread or process does in its own time.
  static bool Eventually(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return holds();
  }

  const std::string library_ = Fixture(Library("fragile"));
  const size_t edition_at_ = library_.find("EDITION 0000") + 8;
  const size_t version_at_ = library_.find("VERSION 1.0.0") + 8;
  const std::string manifest_ = Fixture("fragile.toml");
};

}  // namespace lazyplug::test
