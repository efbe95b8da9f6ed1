// A lack of descriptors passes, and must leave no trace.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "catalog/index/record.hpp"
#include "catalog/index/writer.hpp"
#include "core/support/sandbox.hpp"

namespace lazyplug::test {
namespace {

// For a scope, the process can open only `spare` more files.
class FewDescriptors {
 public:
  explicit FewDescriptors(int spare) {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit low{64, before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    for (int next; (next = open("/dev/null", O_RDONLY)) >= 0;) held_.push_back(next);
    for (; spare > 0; --spare, held_.pop_back()) close(held_.back());
  }
  ~FewDescriptors() {
    for (const int descriptor : held_) close(descriptor);
    setrlimit(RLIMIT_NOFILE, &before_);
  }

 private:
  rlimit before_{};
  std::vector<int> held_;
};

class Shortage : public Sandbox {
 protected:
  Shortage() { Install({"healthy"}); }
};

// UBSan's check of dynamic types needs a pipe.
#ifdef __SANITIZE_ADDRESS__
#define NEEDS_NO_DESCRIPTOR() GTEST_SKIP() << "the sanitizer itself needs descriptors"
#else
#define NEEDS_NO_DESCRIPTOR()
#endif

TEST_F(Shortage, OpenFailsRatherThanTakeManifestsForBroken) {
  NEEDS_NO_DESCRIPTOR();
  for (const int spare : {0, 1}) {
    const Result<Registry> registry = (FewDescriptors(spare), Registry::Open({.paths = {dir_}}));
    EXPECT_THAT(Failure(registry, ErrorCode::kOutOfResources),
                testing::StartsWith("cannot read the manifests in DIR now: Too many open files"));
  }
}

TEST_F(Shortage, ALoadNeedsNoRetry) {
  NEEDS_NO_DESCRIPTOR();
  const Registry registry = Open();
  const auto answer = registry.Function<int()>("healthy.answer").value();
  const Result<int> refused = (FewDescriptors(0), answer());
  EXPECT_THAT(Failure(refused, ErrorCode::kOutOfResources), testing::HasSubstr("Too many open files"));
  EXPECT_EQ(registry.Status("healthy")->state, PluginState::kUnloaded);
  EXPECT_EQ(answer().value(), 42);
}

TEST_F(Shortage, BehindADamagedTrustedIndexIsForgotten) {
  NEEDS_NO_DESCRIPTOR();
  Write("user.toml", "[plugin]\nname = 'user'\nversion = '1.0.0'\n[requires]\nhealthy = '*'\n");
  const std::string index = catalog::BuildIndex(dir_.generic_string(), 0, 0)->bytes;
  for (const int spare : {0, 1}) {
    Write(catalog::kIndexFile, Replace(index, "healthy.toml", "HEALTHY.toml"));
    const Registry registry = Open({.trust_index = true});
    for (const char* name : {"healthy", "user"}) {
      const Result<void> refused = (FewDescriptors(spare), registry.Preload({name}));
      EXPECT_THAT(Failure(refused, ErrorCode::kOutOfResources), testing::HasSubstr("index is damaged"));
    }
    EXPECT_EQ(registry.Status("user")->state, PluginState::kUnloaded);
    EXPECT_EQ(registry.Names(), (Names{"healthy", "user"}));
    EXPECT_EQ(registry.Function<int()>("healthy.answer").value()().value(), 42);
  }
}

}  // namespace
}  // namespace lazyplug::test
