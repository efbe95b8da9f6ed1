// What a child leaves for its parent.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck::platform {

// Messages go through shared memory, each ending in a NUL, because the child may close any descriptor.
class Mailbox {
 public:
  static constexpr std::size_t kBytes = 1 << 16;

  // `memory` has kBytes, which are zero before the first message.
  explicit Mailbox(char* memory) : memory_(memory) {}

  void Send(std::string_view message) {
    message = message.substr(0, std::min(message.find('\0'), kBytes / 8));
    if (used_ + message.size() < kBytes) used_ += message.copy(memory_ + used_, message.size()) + 1;
  }

  std::vector<std::string> Messages() const {
    std::vector<std::string> messages;
    for (std::string_view rest(memory_, kBytes); !rest.empty() && rest.front() != '\0';) {
      messages.emplace_back(rest.substr(0, rest.find('\0')));
      rest.remove_prefix(std::min(messages.back().size() + 1, rest.size()));
    }
    return messages;
  }

 private:
  char* memory_;
  std::size_t used_ = 0;
};

// Adds to a child's output, and keeps the end of it.
inline void AppendOutput(std::string& output, std::string_view more) {
  constexpr std::size_t kKeptBytes = 2000;
  output.append(more);
  output.erase(0, output.size() - std::min(output.size(), kKeptBytes));
}

}  // namespace plugcheck::platform
