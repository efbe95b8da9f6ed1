// GStreamer's start-up, and the elements of one class. The environment names the plugins and the cache.
#include <gst/gst.h>

#include "stopwatch.hpp"

int main() {
  return PrintTimeOf([] {
    gst_init(nullptr, nullptr);
    auto wanted = [](GstPluginFeature* feature, gpointer) -> gboolean {
      return GST_IS_ELEMENT_FACTORY(feature) &&
             g_strcmp0(
                 gst_element_factory_get_metadata(GST_ELEMENT_FACTORY(feature), GST_ELEMENT_METADATA_KLASS),
                 "Class00000") == 0;
    };
    return g_list_length(gst_registry_feature_filter(gst_registry_get(), wanted, FALSE, nullptr));
  });
}
