_:
rec {
  inherit (builtins) addErrorContext trace;

  traceIf = condition: message: value: if condition then trace message value else value;
  traceValFn = f: value: trace (f value) value;
  traceVal = value: trace value value;
  traceSeq = message: trace (builtins.deepSeq message message);
  traceValSeqFn = f: value: traceValFn f (builtins.deepSeq value value);
  traceValSeq = value: traceSeq value value;
}
