# Components: `sdk` is all that a plugin needs, `host` the library. The layout is fixed (bin, include, lib), and
# nothing in it names the prefix, so it can be moved. The build tree is a package of the same shape.

include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/lazyplug)
set(staged "${PROJECT_BINARY_DIR}/${package_dir}")

configure_file(cmake/lazyplugConfig.cmake.in "${staged}/lazyplugConfig.cmake" @ONLY)
# Later releases keep every earlier program working.
write_basic_package_version_file("${staged}/lazyplugConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
set(package_files "${staged}/lazyplugConfig.cmake" "${staged}/lazyplugConfigVersion.cmake")
file(GLOB system_files RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/system/*")
foreach(file AddPlugin.cmake CpuFlags.cmake ReadManifest.cmake System.cmake builtin.hpp.in ${system_files})
  configure_file(cmake/${file} "${staged}/${file}" COPYONLY)
  if(NOT file IN_LIST system_files)
    list(APPEND package_files "${staged}/${file}")
  endif()
endforeach()
file(GLOB_RECURSE lazylink_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" lazylink/*)
foreach(file IN LISTS lazylink_files)
  configure_file(${file} "${staged}/${file}" COPYONLY)
endforeach()
list(TRANSFORM system_libraries PREPEND " -l")
list(JOIN system_libraries "" system_libraries)
configure_file(cmake/lazyplug.pc.in lazyplug.pc @ONLY)
configure_file(cmake/lazyplug-c.pc.in lazyplug-c.pc @ONLY)

# It may run in a parent's directory, so it reads its paths from this one.
function(_lazyplug_install)
  get_target_property(source lazyplug SOURCE_DIR)
  get_target_property(binary lazyplug BINARY_DIR)
  foreach(name package_dir package_files staged LAZYPLUG_NOTICE_SUBDIR)
    get_directory_property(${name} DIRECTORY "${source}" DEFINITION ${name})
  endforeach()
  set_property(TARGET lazyplug_check_plugin PROPERTY EXCLUDE_FROM_ALL)

  install(DIRECTORY "${source}/include/lazyplug" DESTINATION include COMPONENT sdk)
  install(FILES ${package_files} DESTINATION ${package_dir} COMPONENT sdk)
  install(DIRECTORY "${source}/cmake/system" "${source}/lazylink" DESTINATION ${package_dir} COMPONENT sdk)
  install(TARGETS lazyplug_plugin EXPORT PluginTargets INCLUDES DESTINATION include)
  install(TARGETS lazyplug_check_plugin EXPORT PluginTargets RUNTIME DESTINATION lib/lazyplug COMPONENT sdk)
  install(EXPORT PluginTargets NAMESPACE lazyplug:: DESTINATION ${package_dir} COMPONENT sdk)
  export(EXPORT PluginTargets NAMESPACE lazyplug:: FILE "${staged}/PluginTargets.cmake")

  install(TARGETS lazyplug EXPORT HostTargets ARCHIVE DESTINATION lib COMPONENT host)
  install(EXPORT HostTargets NAMESPACE lazyplug:: DESTINATION ${package_dir} COMPONENT host)
  export(EXPORT HostTargets NAMESPACE lazyplug:: FILE "${staged}/HostTargets.cmake")
  install(FILES "${binary}/lazyplug.pc" DESTINATION lib/pkgconfig COMPONENT host)

  install(TARGETS lazyplug_worker RUNTIME DESTINATION lib/lazyplug COMPONENT host)

  # For hosts in C. It has an export of its own, because its users need no C++ compiler.
  set_property(TARGET lazyplug_c PROPERTY EXCLUDE_FROM_ALL)
  install(TARGETS lazyplug_c EXPORT CTargets LIBRARY DESTINATION lib COMPONENT host
          ARCHIVE DESTINATION lib COMPONENT host RUNTIME DESTINATION bin COMPONENT host INCLUDES DESTINATION include)
  install(EXPORT CTargets NAMESPACE lazyplug:: DESTINATION ${package_dir} COMPONENT host)
  export(EXPORT CTargets NAMESPACE lazyplug:: FILE "${staged}/CTargets.cmake")
  install(FILES "${binary}/lazyplug-c.pc" DESTINATION lib/pkgconfig COMPONENT host)

  foreach(component sdk host plugins)
    install(DIRECTORY "${binary}/../${LAZYPLUG_NOTICE_SUBDIR}/" DESTINATION ${LAZYPLUG_NOTICE_SUBDIR} COMPONENT ${component})
  endforeach()
endfunction()

# CMake exports a library only if what it links is exported too, and does not tell which ones a parent exports.
# So any library outside lazyplug that passes it on to its users counts.
function(_lazyplug_install_if_passed_on)
  set(directories "${CMAKE_SOURCE_DIR}")
  while(directories)
    list(POP_FRONT directories directory)
    get_directory_property(below DIRECTORY "${directory}" SUBDIRECTORIES)
    list(REMOVE_ITEM below "${lazyplug_SOURCE_DIR}")
    list(APPEND directories ${below})
    get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      get_target_property(linkable ${target} ENABLE_EXPORTS)
      get_target_property(linked ${target} INTERFACE_LINK_LIBRARIES)
      if((linkable OR type MATCHES "^(STATIC|SHARED|OBJECT|INTERFACE)_")
         AND linked MATCHES "(^|[;:])lazyplug((::|_)(plugin|c))?($|[;>])")
        _lazyplug_install()
        return()
      endif()
    endforeach()
  endwhile()
endfunction()

# A parent ignores the install rules of a directory that it adds with EXCLUDE_FROM_ALL.
get_directory_property(excluded DIRECTORY "${PROJECT_SOURCE_DIR}" EXCLUDE_FROM_ALL)
if(LAZYPLUG_INSTALL OR PROJECT_IS_TOP_LEVEL OR excluded)
  _lazyplug_install()
else()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _lazyplug_install_if_passed_on)
endif()
