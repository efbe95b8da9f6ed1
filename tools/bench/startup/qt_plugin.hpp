#pragma once

#include <QObject>

class ImageFormat : public QObject {
  Q_OBJECT
  Q_PLUGIN_METADATA(IID "bench.adder/1")
};
