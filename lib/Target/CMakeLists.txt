find_package(SPIRV-Tools REQUIRED CONFIG)

set(stand_ins "")
foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT target IN_LIST GRAFT_BACK_ENDS)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      list(APPEND stand_ins "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endif()
endforeach()
list(REMOVE_DUPLICATES stand_ins)
list(JOIN stand_ins "" stand_ins)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/graft/Target/UnusedBackEnds.inc
     CONTENT "${stand_ins}")

graft_library(GraftTarget
  CPU/ChooseTiles.cpp
  CPU/KernelsToCPU.cpp
  CPU/Outlining.cpp
  CPU/Packing.cpp
  CPU/ReductionLoops.cpp
  CPU/RoutinesToCPU.cpp
  CPU/RowSchedule.cpp
  CPU/SplitReductions.cpp
  CPU/Tile.cpp
  CPU/TileEmitter.cpp
  CPU/TiledSchedule.cpp
  CPU/TransposingSchedule.cpp
  CPU/UnrollWindows.cpp
  CPU/Vectorizer.cpp
  Host/HostToLLVM.cpp
  Host/Linker.cpp
  Host/LongBlocks.cpp
  Host/Machine.cpp
  Host/Memory.cpp
  Host/Program.cpp
  Host/RuntimeCalls.cpp
  Host/UnusedBackEnds.cpp
  Vulkan/ElementSchedule.cpp
  Vulkan/EmulateFloat64.cpp
  Vulkan/EmulateInt64.cpp
  Vulkan/EmulateSmallIntegers.cpp
  Vulkan/EmulateTypes.cpp
  Vulkan/Emulation.cpp
  Vulkan/Evaluator.cpp
  Vulkan/GPUToSPIRV.cpp
  Vulkan/KernelsToGPU.cpp
  Vulkan/PassScalars.cpp
  Vulkan/Plan.cpp
  Vulkan/PlanKernels.cpp
  Vulkan/Rounding.cpp
  Vulkan/RowSchedule.cpp
  Vulkan/Shader.cpp
  Vulkan/Stages.cpp
  Vulkan/Team.cpp
  Vulkan/TileSchedule.cpp
  Vulkan/WordPair.cpp
  Vulkan/Words.cpp
  LINKS
  GraftKernels
  GraftTG
  SPIRV-Tools-static
)
