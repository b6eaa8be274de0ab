# Builds weir and registers its tests. `./setup` runs this with Ninja; sources and tests are found by their folders.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_C_COMPILER clang-19 CACHE STRING "The C compiler that builds weir")
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Debug, Release or RelWithDebInfo")
project(weir VERSION 0.3.0 LANGUAGES C)

option(WEIR_SANITIZE "Build weir and its unit tests with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_RELWITHDEBINFO "${CMAKE_C_FLAGS_RELWITHDEBINFO}")
add_compile_definitions(_GNU_SOURCE)
# Constants that weir folds must round as the generated code does, so nothing here may be contracted.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off)

find_package(PkgConfig REQUIRED)
pkg_check_modules(COMPILER_LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 jansson)
pkg_check_modules(HOST_LIBRARIES REQUIRED IMPORTED_TARGET sndfile jansson)

# The reference LAPACK, linked statically where it can be. The matrices are small, and OpenBLAS would start threads and
# load 36 MB at every run, and round differently on each kind of CPU.
find_library(LAPACKE_LIBRARY NAMES liblapacke.a lapacke REQUIRED)
foreach(library lapack blas)
    find_library(${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED NAMES_PER_DIR
        HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/${library})
endforeach()
set(algebra_libraries ${LAPACKE_LIBRARY} ${lapack_LIBRARY} ${blas_LIBRARY} -l:libgfortran.so.5 m)

add_library(sanitizers INTERFACE)
if(WEIR_SANITIZE)
    set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(sanitizers INTERFACE ${sanitizer_flags} -O1 -gline-tables-only)
    target_link_options(sanitizers INTERFACE ${sanitizer_flags})
endif()

# ---- The host: for `weir run`; never sanitized, for the executables that `weir build` makes; and for a test of races ----

file(GLOB host_sources CONFIGURE_DEPENDS runtime/*.h runtime/host/*.c runtime/parallel/*.c)
foreach(library weir_host weir_shipped_host weir_tsan_host)
    add_library(${library} STATIC ${host_sources})
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(${library} PUBLIC runtime)
    target_compile_definitions(${library} PRIVATE WEIR_SAME_BITS)
    target_link_libraries(${library} PUBLIC PkgConfig::HOST_LIBRARIES m)
endforeach()
file(GLOB survey_sources CONFIGURE_DEPENDS runtime/loops/survey*.c)
target_sources(weir_host PRIVATE ${survey_sources})
target_link_libraries(weir_host PUBLIC sanitizers)
target_compile_options(weir_shipped_host PRIVATE -g0)
target_compile_options(weir_tsan_host PRIVATE -fsanitize=thread -O1)
set_target_properties(weir_shipped_host weir_tsan_host PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# ---- The runtime of parallel loops: one object for `weir cc` to link, which needs only libc and shows few names ----

file(GLOB loop_sources CONFIGURE_DEPENDS runtime/loops/*.c)
add_library(weir_loop_parts OBJECT ${loop_sources} runtime/parallel/pool.c)
target_include_directories(weir_loop_parts PRIVATE runtime)
target_compile_options(weir_loop_parts PRIVATE -O2 -g0 -fvisibility=hidden)
add_custom_command(OUTPUT weir_loops.o DEPENDS weir_loop_parts $<TARGET_OBJECTS:weir_loop_parts>
    COMMAND ${CMAKE_LINKER} -r -o weir_loops.o $<TARGET_OBJECTS:weir_loop_parts>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=weir_loop_* --remove-section=.llvm_addrsig weir_loops.o
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(weir_loops DEPENDS weir_loops.o)

# ---- The binding that the Python package and every generated Python module share ----

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
add_library(weir_binding MODULE python/binding.c)
target_include_directories(weir_binding PRIVATE runtime templates)
target_link_libraries(weir_binding PRIVATE Python3::Module ${CMAKE_DL_LIBS})
target_compile_options(weir_binding PRIVATE -O2 -g0)
set_target_properties(weir_binding PROPERTIES PREFIX "" OUTPUT_NAME _binding SUFFIX .abi3.so)

# ---- The files that src/base/embedded.c holds ----

file(GLOB embedded_files CONFIGURE_DEPENDS runtime/*.h runtime/*.c stdlib/*.str templates/*
    python/weir/_binding.pyi python/weir/_stream.py python/weir/py.typed)
list(APPEND embedded_files ${CMAKE_BINARY_DIR}/libweir_shipped_host.a ${CMAKE_BINARY_DIR}/_binding.abi3.so
    ${CMAKE_BINARY_DIR}/weir_loops.o)
file(GLOB_RECURSE embedded_trees CONFIGURE_DEPENDS runtime/tta/* machines/*.json rtl/*)
list(APPEND embedded_files ${embedded_trees})
foreach(path ${embedded_files})
    if(path IN_LIST embedded_trees)
        cmake_path(RELATIVE_PATH path OUTPUT_VARIABLE name)
    else()
        cmake_path(GET path FILENAME name)
    endif()
    string(MAKE_C_IDENTIFIER ${name} identifier)
    string(APPEND embedded_data "static const unsigned char ${identifier}[] = {\n#embed \"${path}\" suffix(,)\n0};\n")
    string(APPEND embedded_list " \\\n    X(\"${name}\", ${identifier})")
endforeach()
file(CONFIGURE OUTPUT generated/embedded_files.h
    CONTENT "@embedded_data@#define EMBEDDED_FILES(X)@embedded_list@\n" @ONLY)
set_source_files_properties(src/base/embedded.c PROPERTIES
    OBJECT_DEPENDS "${embedded_files}"
    COMPILE_OPTIONS "-Wno-c23-extensions;-isystem${CMAKE_BINARY_DIR}/generated")

# ---- Libraries that are loaded when they are first called: see src/base/lazy.h ----

find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
find_file(LLVM_C_HEADER llvm-c/Core.h PATHS ${llvm_headers} NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM-19 HINTS ${llvm_headers}/../lib REQUIRED)
find_library(XML_LIBRARY xml2 REQUIRED)
pkg_check_modules(XML REQUIRED libxml-2.0)

function(lazy_library library package prefix folders)
    execute_process(COMMAND ${CMAKE_READELF} -d ${library} OUTPUT_VARIABLE dynamic_section COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME[^[]*\\[([^]]*)" match "${dynamic_section}")
    list(JOIN ARGN "," headers)
    list(TRANSFORM folders PREPEND -I)
    set(stubs ${CMAKE_BINARY_DIR}/generated/${package}_stubs.c)
    add_custom_command(OUTPUT ${stubs} DEPENDS src/base/lazy_stubs.py VERBATIM
        COMMAND Python3::Interpreter ${CMAKE_SOURCE_DIR}/src/base/lazy_stubs.py ${stubs} ${CMAKE_MATCH_1} ${package}
            ${prefix} ${headers} ${CMAKE_C_COMPILER} ${folders})
    set_source_files_properties(${stubs} PROPERTIES COMPILE_OPTIONS "-w;-O0;-g0;-fno-sanitize=all"
        SKIP_PRECOMPILE_HEADERS ON)
    target_sources(weir_compiler PRIVATE ${stubs})
endfunction()

# ---- The compiler ----

file(GLOB compiler_sources CONFIGURE_DEPENDS src/*/*.c)
list(REMOVE_ITEM compiler_sources ${CMAKE_SOURCE_DIR}/src/cli/main.c)
add_library(weir_compiler STATIC ${compiler_sources})
add_dependencies(weir_compiler weir_shipped_host weir_binding weir_loops)
target_include_directories(weir_compiler PUBLIC src)
target_include_directories(weir_compiler SYSTEM PUBLIC ${llvm_headers} ${XML_INCLUDE_DIRS})
lazy_library(${LLVM_LIBRARY} libllvm19 LLVM "${llvm_headers}" llvm-c/Analysis.h llvm-c/BitReader.h llvm-c/BitWriter.h
    llvm-c/Comdat.h llvm-c/Core.h llvm-c/DebugInfo.h llvm-c/IRReader.h llvm-c/Linker.h llvm-c/Support.h
    llvm-c/Transforms/PassBuilder.h)
lazy_library(${XML_LIBRARY} libxml2 xml "${XML_INCLUDE_DIRS}" libxml/parser.h)
target_link_libraries(weir_compiler PUBLIC weir_host PkgConfig::COMPILER_LIBRARIES
    ${algebra_libraries} ${CMAKE_DL_LIBS})

# Reading these is much of the time of a build. The plain one does without, so that a missing #include shows there.
if(WEIR_SANITIZE)
    target_precompile_headers(weir_compiler PRIVATE <glib.h>)
endif()

add_executable(weir src/cli/main.c)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
# Taking every member makes two functions of one name an error, where an archive would quietly give the first.
target_link_libraries(weir PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,weir_compiler>)

# ---- The Python package: installed for python/backend.py, and as links in python/ here, for PYTHONPATH ----

file(GLOB package_files CONFIGURE_DEPENDS python/weir/*.py python/weir/*.pyi python/weir/py.typed)
install(FILES ${package_files} DESTINATION weir COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS weir weir_binding DESTINATION weir COMPONENT python EXCLUDE_FROM_ALL)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/python/weir)
foreach(path ${package_files} ${CMAKE_BINARY_DIR}/weir ${CMAKE_BINARY_DIR}/_binding.abi3.so)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${CMAKE_BINARY_DIR}/python/weir/${name} SYMBOLIC)
endforeach()

# ---- Tests ----

enable_testing()

# A sanitizer's finding must not pass for one of weir's own errors, whose status is 1.
set(WEIR_TEST_SHARED ${CMAKE_BINARY_DIR} CACHE PATH "Where the tests keep the C library, for any build of weir")
set(test_environment WEIR=${CMAKE_BINARY_DIR}/weir WEIR_CACHE=${CMAKE_BINARY_DIR}/cache PYTHONDONTWRITEBYTECODE=1
    ASAN_OPTIONS=exitcode=70 UBSAN_OPTIONS=exitcode=70:print_stacktrace=1 G_SLICE=always-malloc
    WEIR_LIBC_CACHE=${WEIR_TEST_SHARED}/libc)

# `./setup test` runs each test once, in the build that its label names. That is the sanitizer build, but for these.
# They spend their time in other tools, or in searches that are three times as slow there, and that other tests reach.
set(plain_tests "^test_(gnuradio|mpi|pip|portability|rtl_.*|thread_sanitizer|fir_stop_band|library_chain)$"
    "^test_(linear_precision|explore|mesh|mesh_explore|mesh_properties|mining|tta_(programs|routes|streams))$")
# These start first, so that no core is left idle at the end.
set(long_tests "properties$|^programs/|^test_(linear_precision|library|live|portability|stdlib|threads)$"
    "^test_(mesh.*|mining|rtl_core|rtl_mesh|tta_programs|tta_streams)$")
list(JOIN plain_tests | plain_tests)
list(JOIN long_tests | long_tests)

function(weir_test name)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/tests)
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${test_environment}" LABELS sanitized)
    if(name MATCHES "${plain_tests}")
        set_tests_properties(${name} PROPERTIES LABELS plain)
    endif()
    if(name MATCHES "${long_tests}")
        set_tests_properties(${name} PROPERTIES COST 100)
    endif()
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*.c)
foreach(path ${unit_tests})
    cmake_path(GET path STEM name)
    add_executable(unit_${name} ${path})
    target_link_libraries(unit_${name} PRIVATE weir_compiler)
    weir_test(unit/${name} unit_${name})
endforeach()

# The parts of the machines' runtime that can also be built for the host, and compared with it.
if(unit_tests) # a source package has none
    file(GLOB soft_arithmetic CONFIGURE_DEPENDS runtime/tta/arithmetic/*.c)
    target_sources(unit_soft_arithmetic PRIVATE ${soft_arithmetic})
    target_compile_definitions(unit_soft_arithmetic PRIVATE WEIR_FACT=int)
    target_sources(unit_soft_format PRIVATE runtime/tta/format.c runtime/tta/format_float.c)

    # These have a survey of their own.
    list(FILTER loop_sources EXCLUDE REGEX "/survey[^/]*$")
    add_library(weir_tested_loops OBJECT ${loop_sources})
    target_link_libraries(weir_tested_loops PRIVATE weir_host)
    set_target_properties(weir_tested_loops PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    foreach(name loop_runtime loop_runtime_guesses loop_runtime_process)
        target_link_libraries(unit_${name} PRIVATE weir_tested_loops)
    endforeach()

    # It writes its programs as the tests do.
    add_executable(mesh_speed EXCLUDE_FROM_ALL bench/mesh_speed.c)
    target_include_directories(mesh_speed PRIVATE tests/unit)
    target_link_libraries(mesh_speed PRIVATE weir_compiler)
endif()

file(GLOB python_tests CONFIGURE_DEPENDS tests/test_*.py)
if(WEIR_SANITIZE)
    # A search compiles a program dozens of times, so only the short ones are made here.
    weir_test(short_searches /usr/bin/python3 -m unittest test_explore.Limits test_explore.Pruning test_explore.Endings)
endif()
foreach(path ${python_tests})
    cmake_path(GET path STEM name)
    weir_test(${name} /usr/bin/python3 -m unittest ${name})
endforeach()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/tests tests/programs/*.str)
list(TRANSFORM programs REPLACE "/[^/]*$" "" OUTPUT_VARIABLE program_folders)
list(FILTER program_folders EXCLUDE REGEX "/lib(/|$)")
list(REMOVE_DUPLICATES program_folders)
foreach(folder ${program_folders})
    weir_test(${folder} /usr/bin/python3 run_programs.py ${folder})
endforeach()
