# Finds LLVM, MLIR and lld 22, and defines GraftUpstream, which links them
# statically. TensorFlow carries its own MLIR, so ours must stay private to share
# a process with it.

set(GRAFT_LLVM_PREFIX /usr/lib/llvm-22 CACHE PATH "Where LLVM and MLIR 22 are installed")
find_package(LLVM 22.1 REQUIRED CONFIG HINTS ${GRAFT_LLVM_PREFIX})
find_package(MLIR REQUIRED CONFIG HINTS ${GRAFT_LLVM_PREFIX})
find_library(GRAFT_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(GRAFT_LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)

# Debian's static MLIR targets link libLLVM.so, and two LLVMs abort at start-up.
# Its LTO library names Polly, which is packaged apart and which we never run.
foreach(library IN LISTS MLIR_EXPORTED_TARGETS LLVM_AVAILABLE_LIBS)
  if(TARGET ${library})
    get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
    if(links)
      list(REMOVE_ITEM links LLVM "$<LINK_ONLY:LLVM>" Polly)
      set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
    endif()
  endif()
endforeach()

set(GRAFT_BACK_ENDS AArch64 X86)
llvm_map_components_to_libnames(llvm_libraries
  Core Passes Support Target TargetParser ${GRAFT_BACK_ENDS}
  FrontendOpenMP DebugInfoDWARF LTO DTLTO Option)

add_library(GraftUpstream INTERFACE)
target_include_directories(GraftUpstream SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_link_libraries(GraftUpstream INTERFACE
  MLIRAffineUtils
  MLIRArithToLLVM
  MLIRArithTransforms
  MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM
  MLIRFuncInlinerExtension
  MLIRFuncToLLVM
  MLIRGPUToSPIRV
  MLIRLinalgDialect
  MLIRLLVMToLLVMIRTranslation
  MLIRMathToLLVM
  MLIRMathToSPIRV
  MLIRMathTransforms
  MLIROptLib
  MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRSPIRVSerialization
  MLIRSPIRVTransforms
  MLIRUBToLLVM
  MLIRUBToSPIRV
  MLIRVectorToLLVM
  ${GRAFT_LLD_ELF}
  ${GRAFT_LLD_COMMON}
  ${llvm_libraries})
