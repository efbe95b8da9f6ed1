// What a program must ask of each system in another way.
#pragma once

#include <filesystem>
#include <vector>

// The file of the running program, which argv[0] need not name.
std::filesystem::path ThisProgram();

// Those after the program's name. On Windows, argv has only the characters of one code page.
std::vector<std::filesystem::path> Arguments(int argc, char** argv);
