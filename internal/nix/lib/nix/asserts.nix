lib:
let
  show = lib.generators.toPretty { multiline = false; };
in
rec {
  assertMsg = condition: message: condition || throw message;
  assertOneOf = name: value: allowed:
    assertMsg (builtins.elem value allowed) "${name} must be one of ${show allowed}, but is ${show value}";
  assertEachOneOf = name: values: allowed:
    builtins.all (value: assertOneOf "each element of ${name}" value allowed) values;
}
