#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck {

// Writes to standard output. `main` reports a failed write.
void Print(std::string_view text);
// Writes to standard error.
void PrintAside(std::string_view text);
// Writes a line to standard error, for a doubt that is no finding. Standard output stays parsable.
void Warn(std::string_view text);

enum class Style { kBold, kDim, kRed, kYellow, kGreen, kBlue, kCyan };

// Colour is on when standard output is a terminal and NO_COLOR is not set, unless --color decides.
void SetColor(bool enabled);
std::string Styled(Style style, std::string_view text);

// The terminal cells that UTF-8 text takes.
std::size_t DisplayWidth(std::string_view text);

// Rows as aligned columns, under the first row as a heading. Cells are made printable.
std::string FormatTable(std::vector<std::vector<std::string>> rows);

}  // namespace plugcheck
