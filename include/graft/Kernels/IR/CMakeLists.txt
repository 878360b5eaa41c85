graft_tablegen_pair(KernelBase.td KernelDialect dialect -dialect=kernel)
graft_tablegen_pair(KernelBase.td KernelTypes typedef -typedefs-dialect=kernel)
graft_tablegen_pair(KernelOps.td KernelEnums enum)
graft_tablegen_pair(KernelOps.td KernelOps op)
