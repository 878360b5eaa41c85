# How every tool and library writes its results. Each links a private copy.

add_library(GraftFiles STATIC OutputFile.cpp)
target_include_directories(GraftFiles PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(GraftFiles PRIVATE -O2)
