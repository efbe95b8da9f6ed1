#pragma once

#include "plugcheck/report/finding.hpp"
#include "plugcheck/report/source_lines.hpp"

namespace plugcheck {

// Whether `# plugcheck: ignore[rule, ...]` names the finding's rule, on its line or that of one of its
// steps, or among the comment lines just above. TOML and Python are read alike.
bool IsIgnored(const Finding& finding, SourceLines& sources);

}  // namespace plugcheck
