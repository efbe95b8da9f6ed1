/* One element. The suite copies the library, with other digits in each "p00000" and "Class00000". */
#include <gst/gst.h>

static void describe(gpointer type, gpointer unused) {
  static GstStaticPadTemplate sink =
      GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("image/x-example"));
  (void)unused;
  gst_element_class_set_static_metadata(type, "Example", "Class00000", "Reads and writes one image format",
                                        "lazyplug");
  gst_element_class_add_static_pad_template(type, &sink);
}

static gboolean init(GstPlugin* plugin) {
  const GType type = g_type_register_static_simple(
      GST_TYPE_ELEMENT, "Element_p00000", sizeof(GstElementClass), describe, sizeof(GstElement), NULL, 0);
  return gst_element_register(plugin, "p00000", GST_RANK_PRIMARY, type);
}

/* Under the name that does not depend on the file's. */
const GstPluginDesc gst_plugin_desc = {GST_VERSION_MAJOR,
                                       GST_VERSION_MINOR,
                                       "p00000",
                                       "An image format",
                                       init,
                                       "1.2.0",
                                       "LGPL",
                                       "bench",
                                       "bench",
                                       "bench",
                                       NULL,
                                       {NULL}};
