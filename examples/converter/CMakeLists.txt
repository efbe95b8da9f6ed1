cmake_minimum_required(VERSION 3.25)
project(converter CXX)

if(NOT TARGET lazyplug::lazyplug)  # it is there already in lazyplug's own build
  find_package(lazyplug REQUIRED COMPONENTS host)
endif()
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

add_executable(convert_image main.cpp process.cpp watch.cpp)
target_link_libraries(convert_image PRIVATE lazyplug::lazyplug)

lazyplug_add_plugin(png_format MANIFEST png.toml SOURCES png.cpp CHECK)
target_link_libraries(png_format PRIVATE PNG::PNG)
lazyplug_add_plugin(jpeg_format MANIFEST jpeg.toml SOURCES jpeg.cpp CHECK)
target_link_libraries(jpeg_format PRIVATE JPEG::JPEG)
lazyplug_add_plugin(ppm_format MANIFEST ppm.toml SOURCES ppm.cpp CHECK)

# Beside `plugins`, where it looks.
set_target_properties(convert_image PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")

if(WIN32)  # a plugin's DLLs go beside it, because PATH is not searched
  set(bin "${JPEG_INCLUDE_DIR}/../bin")
  file(GLOB dlls "${bin}/*png*.dll" "${bin}/*zlib*.dll" "${bin}/*jpeg*.dll")
  file(COPY ${dlls} DESTINATION "${PROJECT_BINARY_DIR}/plugins")
endif()
