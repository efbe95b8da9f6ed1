#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugcheck/native/program_subject.hpp"
#include "plugcheck/plugins/manifest_subject.hpp"
#include "plugcheck/python/package_subject.hpp"
#include "plugcheck/support/config.hpp"

namespace plugcheck {

// What `graph` and `why` share: the paths, who reads them, and under which configuration.
class SubjectOptions {
 public:
  void Declare(Options& options) {
    options.push_back(
        PathOption({"PATH", &paths_,
                    "Manifests or their directories, a Python package, or a program or library", "", true}));
    package_->Declare(options);
    manifests_->Declare(options);
    config_options_.Declare(options);
  }

  const std::vector<std::string>& paths() const { return paths_; }
  Config LoadConfig() const { return config_options_.Load(paths_.front()); }
  Subject& subject() const {
    if (program_->Accepts(paths_.front())) return *program_;
    return package_->Accepts(paths_.front()) ? *package_ : *manifests_;
  }

 private:
  std::unique_ptr<Subject> program_ = MakeProgramSubject();
  std::unique_ptr<Subject> package_ = python::MakePackageSubject();
  std::unique_ptr<Subject> manifests_ = MakeManifestSubject();
  std::vector<std::string> paths_;
  ConfigOptions config_options_;
};

}  // namespace plugcheck
