add_subdirectory(Dialect/TG/IR)
