#include "plugcheck/native/linker_search.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/text.hpp"
#include "platform/linux/elf.hpp"
#include "plugcheck/native/system_linker.hpp"

namespace plugcheck {
namespace {

// The shortest start of `path`, up to a slash at `from` or later, that does not exist. One stands for many.
std::string FirstAbsentPart(const std::string& path, std::size_t from) {
  std::size_t end = from;
  while (end + 1 < path.size() && ::access(path.substr(0, end + 1).c_str(), F_OK) == 0)
    end = path.find('/', end + 1);
  return path.substr(0, end + 1);
}

}  // namespace

std::string LinkerSearch::Expand(std::string_view text, const std::string& origin) {
  std::string result;
  for (std::string_view token; !(token = lazyplug::platform::FindPathToken(text)).empty();) {
    const std::size_t at = token.data() - text.data();
    result += text.substr(0, at);
    const auto is = [&](const char* word) { return token.find(word) != std::string_view::npos; };
    result += is("ORIGIN") ? origin : is("LIB") ? SystemLinker::Get().lib : SystemLinker::Get().platform;
    text.remove_prefix(at + token.size());
  }
  return result.append(text);
}

// An empty item is the working directory, but an empty list is no directory.
const LinkerSearch::Directories& LinkerSearch::Resolve(std::string_view list, std::string_view separators,
                                                       const std::string& origin) {
  const bool relative = list.find("ORIGIN") != std::string_view::npos;
  const auto [known, is_new] =
      lists_.try_emplace(lazyplug::base::Cat(separators, list, ":", relative ? origin : ""));
  for (std::size_t at = 0, end = 0; is_new && !list.empty() && at <= list.size(); at = end + 1) {
    end = std::min(list.find_first_of(separators, at), list.size());
    const std::string directory = end == at ? "." : Expand(list.substr(at, end - at), origin);
    for (const std::string& subdirectory : SystemLinker::Get().subdirectories) {
      std::string path = directory + subdirectory + "/";
      if (::access(path.c_str(), F_OK) == 0) {
        known->second.push_back(std::move(path));
      } else {
        absent_directories_.insert(FirstAbsentPart(path, directory.size()));
      }
    }
  }
  return known->second;
}

LinkerSearch::Asker LinkerSearch::AskerAt(const std::string& path, const DynamicSection& dynamic,
                                          const Asker& parent) {
  Asker asker{.origin = path.substr(0, path.rfind('/')),
              .rpaths = parent.rpaths,
              .default_directories = (dynamic.flags & DF_1_NODEFLIB) == 0};
  if (dynamic.runpath) asker.runpath = &Resolve(*dynamic.runpath, ":", asker.origin);
  if (!dynamic.rpath.empty()) {
    const Directories* own = &Resolve(dynamic.rpath, ":", asker.origin);
    std::erase(asker.rpaths, own);
    asker.rpaths.insert(asker.rpaths.begin(), own);
  }
  return asker;
}

// 0 if the linker takes the file, and else its errno. A file for another machine counts as absent.
int LinkerSearch::Try(const std::string& path, std::string& foreign) {
  const auto [known, is_new] = tried_.try_emplace(path);
  if (is_new && ::access(path.c_str(), R_OK) != 0) known->second = errno;
  if (known->second != 0) return known->second;
  const auto& fault = files_.Open(path).fault();
  if (!fault || fault->code != lazyplug::ErrorCode::kWrongMachine) return 0;
  if (foreign.empty()) foreign = path;
  foreign_files_.insert(path);
  return ENOENT;
}

std::vector<std::string> LinkerSearch::Absent() const {
  std::vector<std::string> paths(absent_directories_.begin(), absent_directories_.end());
  for (const auto& [path, error] : tried_) {
    if (error != 0) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

std::string LinkerSearch::FindIn(const Directories& directories, const std::string& name,
                                 std::string& foreign) {
  for (const std::string& directory : directories) {
    const int error = Try(directory + name, foreign);
    if (error == 0) return directory + name;
    if (error != ENOENT && error != EACCES) break;  // such as a loop of links: on to the next list
  }
  return {};
}

std::string LinkerSearch::Find(const std::string& name, const Asker& asker, std::string& foreign) {
  if (name.find('/') != std::string::npos) return Try(name, foreign) == 0 ? name : "";

  std::vector<const Directories*> lists;
  if (asker.runpath == nullptr) lists = asker.rpaths;
  if (const char* variable = std::getenv("LD_LIBRARY_PATH"))
    lists.push_back(&Resolve(variable, ":;", host_origin_));
  if (asker.runpath != nullptr) lists.push_back(asker.runpath);
  for (const Directories* list : lists) {
    if (std::string path = FindIn(*list, name, foreign); !path.empty()) return path;
  }

  const SystemLinker& system = SystemLinker::Get();
  asked_of_cache_.insert(name);
  if (const auto cached = system.cache.find(name); cached != system.cache.end()) {
    const auto holds = [&](const std::string& directory) {
      return cached->second.starts_with(directory + "/");
    };
    if ((asker.default_directories || std::ranges::none_of(system.directories, holds)) &&
        Try(cached->second, foreign) == 0)
      return cached->second;
  }
  return asker.default_directories
             ? FindIn(Resolve(lazyplug::base::Join(system.directories, ":"), ":", ""), name, foreign)
             : "";
}

}  // namespace plugcheck
