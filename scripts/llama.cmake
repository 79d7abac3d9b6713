# Shortens llama.cpp's build. CMake reads this file after llama.cpp's project().
# ggml does the arithmetic, and is built as its makers build it.

set(LLAMA_BUILD_COMMON OFF)  # only llama.cpp's own programs call it

function(agentd_optimise_only_busy_files target)
  if(NOT TARGET ${target})
    return()
  endif()
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <functional> <map> <memory> <set> <sstream> <string> <unordered_map> <vector>)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(busy ${target} SOURCES)
  # These run once for each token or pixel. The rest load files, or lay out a graph that is then reused.
  list(FILTER busy INCLUDE REGEX "^(llama-(grammar|vocab|sampler|batch|kv-cache)|unicode|mtmd-image)\\.cpp$")
  list(TRANSFORM busy PREPEND "${folder}/")
  set_source_files_properties(${busy} TARGET_DIRECTORY ${target}
    PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL agentd_optimise_only_busy_files llama)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL agentd_optimise_only_busy_files mtmd)
