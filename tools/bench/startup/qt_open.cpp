// bench_qt_open DIR: the metadata of each Qt plugin there, without loading any.
#include <QDir>
#include <QPluginLoader>

#include "qt_plugin.hpp"  // so that it is linted
#include "stopwatch.hpp"

int main(int, char** argv) {
  return PrintTimeOf([&] {
    const QDir directory(argv[1]);
    int count = 0;
    for (const QString& name : directory.entryList(QDir::Files, QDir::Unsorted)) {
      if (QPluginLoader(directory.filePath(name)).metaData()["IID"] == "bench.adder/1") ++count;
    }
    return count;
  });
}
