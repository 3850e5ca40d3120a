cmake_minimum_required(VERSION 3.20)
project(lexcount LANGUAGES CXX)

option(LEXCOUNT_PYTHON "Build the Python extension" ON)
option(LEXCOUNT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT MSVC)
  add_compile_options(-Wall -Wextra $<$<BOOL:${LEXCOUNT_WERROR}>:-Werror>)
endif()

find_package(Threads REQUIRED)

file(GLOB engine_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/cpp/bind/")
add_library(engine STATIC ${engine_sources})
target_include_directories(engine PUBLIC cpp)
target_link_libraries(engine PUBLIC Threads::Threads)

# Only these files may use newer instructions, and one of each family is picked at run time.
if(MSVC)
  target_compile_options(engine PUBLIC /utf-8)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -maes -mbmi -mbmi2 -mlzcnt -mpopcnt)
  set_source_files_properties(cpp/simd/avx2.cpp PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(cpp/simd/avx512.cpp
    PROPERTIES COMPILE_OPTIONS "${avx2};-mavx512f;-mavx512bw;-mavx512vl;-mavx512vbmi2;-mvaes")
  # A product that the compiler fused with a sum for one batch size alone would change the texts.
  set(fma -ffp-contract=off -mavx2 -mfma -mf16c)
  set_source_files_properties(cpp/decoding/avx2.cpp PROPERTIES COMPILE_OPTIONS "${fma}")
  set_source_files_properties(cpp/decoding/avx512.cpp
    PROPERTIES COMPILE_OPTIONS "${fma};-mavx512f;-mavx512bw;-mavx512vl;-mavx512vnni")
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mavxvnni has_avx_vnni)
  if(has_avx_vnni)
    set_source_files_properties(cpp/decoding/avx_vnni.cpp PROPERTIES COMPILE_OPTIONS "${fma};-mavxvnni")
  endif()
else()
  set_source_files_properties(cpp/decoding/neon.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()

if(LEXCOUNT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bind/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE engine)
  if(NOT MSVC)
    # No hot loop lives in the bindings, and they take most of the build time.
    target_compile_options(_core PRIVATE -O1)
  endif()
  install(TARGETS _core DESTINATION lexcount)
endif()

# Built only on request, by tests/counting/test_native_builds.py.
if(NOT LEXCOUNT_PYTHON)
  add_executable(test_engine EXCLUDE_FROM_ALL tests/cpp/test_engine.cpp)
  target_link_libraries(test_engine PRIVATE engine)
endif()
