# The build tree's copy of the package is made of links, so an edit needs no rebuild.
set(LAZYPLUG_PYTHON_STAGE "${PROJECT_BINARY_DIR}/python/lazyplug")
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/lazyplug"
     lazyplug/*.py lazyplug/*.pyi lazyplug/py.typed)
foreach(source IN LISTS python_sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY "${LAZYPLUG_PYTHON_STAGE}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/lazyplug/${source}" "${LAZYPLUG_PYTHON_STAGE}/${source}" SYMBOLIC)
endforeach()
