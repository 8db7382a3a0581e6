# For scripts/fuzz: each spec/fuzz/NAME.c becomes a libFuzzer executable, next to the bundled tools.d.
set(CMAKE_C_FLAGS_FUZZ "-O1 -gline-tables-only")

file(GLOB support CONFIGURE_DEPENDS spec/fuzz/support/*.c)
add_library(fuzz_support OBJECT ${support})
target_link_libraries(fuzz_support PUBLIC solua_core)
target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)

file(GLOB fuzzers CONFIGURE_DEPENDS spec/fuzz/*.c)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
