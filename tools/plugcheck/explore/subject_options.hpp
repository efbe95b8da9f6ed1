#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "plugcheck/config/config.hpp"
#include "plugcheck/explore/subject.hpp"

namespace plugcheck {

// What `graph` and `why` share: the paths, who reads them, and under which configuration.
class SubjectOptions {
 public:
  explicit SubjectOptions(Subjects subjects) : subjects_(std::move(subjects)) {}

  void Declare(Options& options) {
    options.push_back({"PATH", &paths_, "Manifests or their directories, or a Python package", "", true});
    for (const auto& subject : subjects_) subject->Declare(options);
    config_options_.Declare(options);
  }

  const std::vector<std::string>& paths() const { return paths_; }
  Config LoadConfig() const { return config_options_.Load(paths_.front()); }
  Subject& subject() const {
    const auto accepts = [this](const auto& subject) { return subject->Accepts(paths_.front()); };
    return **std::find_if(subjects_.begin(), subjects_.end() - 1, accepts);
  }

 private:
  Subjects subjects_;
  std::vector<std::string> paths_;
  ConfigOptions config_options_;
};

}  // namespace plugcheck
