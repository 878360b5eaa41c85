#ifndef GRAFT_DIALECT_TG_IR_TGOPS_TD
#define GRAFT_DIALECT_TG_IR_TGOPS_TD

include "graft/Dialect/TG/IR/ComplexOps.td"
include "graft/Dialect/TG/IR/ControlFlowOps.td"
include "graft/Dialect/TG/IR/ElementwiseOps.td"
include "graft/Dialect/TG/IR/GradientOps.td"
include "graft/Dialect/TG/IR/IndexingOps.td"
include "graft/Dialect/TG/IR/LinearAlgebraOps.td"
include "graft/Dialect/TG/IR/ListOps.td"
include "graft/Dialect/TG/IR/RandomOps.td"
include "graft/Dialect/TG/IR/ReductionOps.td"
include "graft/Dialect/TG/IR/SearchOps.td"
include "graft/Dialect/TG/IR/ShapeOps.td"

#endif // GRAFT_DIALECT_TG_IR_TGOPS_TD
