#ifndef GRAFT_DIALECT_TG_IR_NODETYPES_TD
#define GRAFT_DIALECT_TG_IR_NODETYPES_TD

include "graft/Dialect/TG/IR/TGBase.td"

def TG_ControlType : TG_Type<"Control", "control"> {
  let summary = "a control edge, which orders two nodes and carries no data";
}

def TG_StringType : TG_Type<"String", "string"> {
  let summary = "an element that is a string of bytes";
}

def TG_ResourceType : TG_Type<"Resource", "resource"> {
  let summary = "an element that is a handle to a variable, table or queue";
}

def TG_VariantType : TG_Type<"Variant", "variant"> {
  let summary = "an element that is an object, such as a tensor list";
}

def TG_UnknownType : TG_Type<"Unknown", "unknown"> {
  let summary = "an element whose type the graph does not state";
  let description = [{
    Custom ops give these, and so do nodes whose type is a function's parameter.
  }];
}

def TG_RefType : TG_Type<"Ref", "ref"> {
  let summary = "an element of a TensorFlow 1 reference variable";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def TG_QuantizedType : TG_Type<"Quantized", "quantized"> {
  let summary = "one of TensorFlow's qint and quint elements";
  let parameters = (ins "::mlir::IntegerType":$storageType);
  let assemblyFormat = "`<` $storageType `>`";
}

class TG_Attr<string name, string keyword> : AttrDef<TG_Dialect, name> {
  let mnemonic = keyword;
}

def TG_ShapeAttr : TG_Attr<"Shape", "shape"> {
  let summary = "a shape, whose sizes or rank may be unknown";
  let description = [{
    ```mlir
    #tg.shape<2x?x3>
    #tg.shape<>   // a scalar
    #tg.shape<*>  // any rank
    ```
  }];
  let parameters = (ins "bool":$ranked, ArrayRefParameter<"int64_t">:$sizes);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The type of a tensor of this shape.
    ::mlir::TensorType withElementType(::mlir::Type elementType) const;
  }];
}

def TG_FuncAttr : TG_Attr<"Func", "func"> {
  let summary = "a library function, and values for its parameters";
  let description = [{
    ```mlir
    #tg.func<@body>
    #tg.func<@square, {T = f32}>
    ```
  }];
  let parameters = (ins
    "::mlir::FlatSymbolRefAttr":$name,
    DefaultValuedParameter<"::mlir::DictionaryAttr",
                           "::mlir::DictionaryAttr::get($_ctxt)">:$attrs);
  let assemblyFormat = "`<` $name (`,` $attrs^)? `>`";
}

def TG_ParameterAttr : TG_Attr<"Parameter", "parameter"> {
  let summary = "in a function, a value that the caller supplies";
  let parameters = (ins "::mlir::StringAttr":$name);
  let assemblyFormat = "`<` $name `>`";
}

#endif // GRAFT_DIALECT_TG_IR_NODETYPES_TD
