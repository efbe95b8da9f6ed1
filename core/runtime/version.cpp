namespace lazyplug {
const char* LibraryVersion() { return LAZYPLUG_VERSION; }
}  // namespace lazyplug
