cmake_minimum_required(VERSION 4.4)
project(solua VERSION 0.1.0 DESCRIPTION "Serves sandboxed Lua tools to AI agents" LANGUAGES C)

option(SOLUA_WERROR "Treat warnings as errors" OFF)
set(SOLUA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

# Minimum compiler versions. The fuzz targets are built with clang.
set(min_version_GNU 16)
set(min_version_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${min_version_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "solua needs GCC ${min_version_GNU} or clang ${min_version_Clang}, and ${CMAKE_C_COMPILER} is "
                      "version ${CMAKE_C_COMPILER_VERSION}. Set CC to a newer compiler, and use a new build directory.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE SOLUA_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
                    -fstack-protector-strong $<$<BOOL:${SOLUA_WERROR}>:-Werror>)
add_link_options(LINKER:-z,relro LINKER:--as-needed)
if(SOLUA_SANITIZE)
  add_compile_options(-fsanitize=${SOLUA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SOLUA_SANITIZE})
endif()

include(vendor/libraries.cmake)

# Pages, templates and Lua modules under src/ are compiled in; see src/base/embedded.h.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/*.lua src/*.html src/*.css src/*.js src/*.svg src/*.txt src/*.schema.json src/*_errors.json
     src/idl/native/*.json)
list(FILTER embedded EXCLUDE REGEX "^bindings/definitions/")
foreach(name IN LISTS embedded)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  string(APPEND arrays "static const unsigned char ${symbol}[] = {\n#embed \"${PROJECT_SOURCE_DIR}/src/${name}\" suffix(,)\n0};\n")
  string(APPEND rows "{\"${name}\", {(const char *)${symbol}, sizeof ${symbol} - 1}},\n")
endforeach()
file(CONFIGURE OUTPUT generated/embedded_files.c CONTENT
     "#include \"base/embedded.h\"\n${arrays}const struct embedded_file embedded_files[] = {\n${rows}{}};\n")
add_library(solua_embedded OBJECT ${PROJECT_BINARY_DIR}/generated/embedded_files.c)
target_include_directories(solua_embedded PRIVATE src)
# ccache does not track the files that #embed reads, so disable it for this target.
set_target_properties(solua_embedded PROPERTIES C_COMPILER_LAUNCHER "")

# Generates one ENTRY(name) line per source file in each directory, for its registry to include.
# Adding a file is therefore enough to register a module, route or command.
foreach(directory bindings http/routes cli/commands)
  file(GLOB entries CONFIGURE_DEPENDS src/${directory}/*.c)
  list(TRANSFORM entries REPLACE "^.*/(.*)\\.c$" "ENTRY(\\1)")
  list(JOIN entries "\n" entries)
  file(CONFIGURE OUTPUT generated/${directory}.inc CONTENT "${entries}\n")
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(solua_core STATIC ${sources} $<TARGET_OBJECTS:solua_embedded>)
target_include_directories(solua_core PUBLIC src ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(solua_core PUBLIC solua_libraries)

add_executable(solua src/cli/main.c)
target_link_libraries(solua PRIVATE solua_core)
# The binary finds its bundled files relative to its own path, so link them into the build directory.
foreach(directory tools.d src/bindings/definitions)
  cmake_path(GET directory FILENAME name)
  file(RELATIVE_PATH target ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/${directory})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()

# Each spec/drivers/NAME.c exposes one C layer to the specs, as build/drivers/NAME.
file(GLOB drivers CONFIGURE_DEPENDS spec/drivers/*.c)
add_custom_target(drivers)
foreach(source IN LISTS drivers)
  cmake_path(GET source STEM name)
  add_executable(driver_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(driver_${name} PRIVATE solua_core)
  set_target_properties(driver_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY drivers)
  add_dependencies(drivers driver_${name})
endforeach()

if(NOT SOLUA_SANITIZE)
  include(scripts/packaging/install.cmake)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  include(scripts/cmake/fuzz.cmake)
endif()
