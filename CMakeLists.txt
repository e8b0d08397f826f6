cmake_minimum_required(VERSION 3.20)
project(covey VERSION 0.1.0 LANGUAGES C)

option(COVEY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(COVEY_WERROR "Treat compiler warnings as errors" OFF)
option(COVEY_TESTS "Build the unit tests" OFF)
option(COVEY_LIBFUZZER "Link the fuzz targets with libFuzzer, which needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE CV_VERSION="${PROJECT_VERSION}")
add_compile_options(
    -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes
    -Wmissing-prototypes -fstack-protector-strong
    $<$<C_COMPILER_ID:GNU>:-Wjump-misses-init>
    $<$<BOOL:${COVEY_WERROR}>:-Werror>)
include_directories(src)

# A program of its own that links only libc, as one runs beside every child process.
add_executable(covey-keeper src/keeper/main.c src/keeper/linux.c)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    glib-2.0>=2.74 gumbo jansson>=2.14 libcurl>=7.87 libnats>=3.4 libuv>=1.44 md4c ncursesw sqlite3
    yaml-0.1)
find_library(HTTP_PARSER http_parser REQUIRED) # it has no pkg-config file

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/(keeper/[^/]*|cli/main)\\.c$")
add_library(covey-library STATIC ${library_sources})
target_link_libraries(covey-library PUBLIC PkgConfig::LIBRARIES ${HTTP_PARSER} m)
if(COVEY_SANITIZE)
    foreach(target covey-library covey-keeper)
        target_compile_options(${target} PUBLIC
            -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
        target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    endforeach()
endif()

add_executable(covey src/cli/main.c)
target_link_libraries(covey PRIVATE covey-library)
add_dependencies(covey covey-keeper)
include(packaging/install.cmake)

# The programs of the benchmarks, which only the target `bench` builds.
pkg_check_modules(FLOOR_LIBRARIES REQUIRED IMPORTED_TARGET libcurl libuv)
add_executable(bench-model-server EXCLUDE_FROM_ALL bench/model_server.c bench/replies.c)
add_executable(bench-floor EXCLUDE_FROM_ALL bench/floor.c)
add_custom_target(bench DEPENDS bench-model-server bench-floor)
target_link_libraries(bench-floor PRIVATE PkgConfig::FLOOR_LIBRARIES)
target_link_libraries(bench-model-server PRIVATE PkgConfig::LIBRARIES)

if(COVEY_TESTS)
    file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.c)
    foreach(source ${test_sources})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE covey-library)
    endforeach()
    # This test describes the task tree after each record.
    target_link_options(test_replay PRIVATE LINKER:--wrap=cv_task_apply)
endif()

if(COVEY_TESTS OR COVEY_LIBFUZZER)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
    add_executable(fuzz ${fuzz_sources})
    target_link_libraries(fuzz PRIVATE covey-library)
    # The queue's target has its own versions of these, so that it needs no NATS server.
    foreach(function mailbox max_bytes send send_json)
        target_link_options(fuzz PRIVATE LINKER:--wrap=cv_bus_${function})
    endforeach()
    if(COVEY_LIBFUZZER)
        target_compile_options(covey-library PUBLIC -fsanitize=fuzzer-no-link)
        target_compile_definitions(fuzz PRIVATE CV_LIBFUZZER)
        target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
    endif()
endif()
