# What the generated contracts are made of. An address is the engine's name for a place, such as
# "aws_instance.web", or null where the engine has none.
let fail = fun text => 'Error { message = text } in
# A late value is a record with this field. firn reads its inputs, and has Nickel call `compute` once it knows them.
# Lines that make such a record spell the name out, so that firn can tell when Nickel's error is about one.
let marker = "firn:late" in
let is_late = fun value => std.is_record value && std.record.has_field marker value in
# `function` is the user's own. It makes std.serialize fail, which would otherwise take the marker for the value.
let computation = fun reads written checked => { inputs = reads, function = written, compute | not_exported = checked } in
# Code that goes over a record's fields also meets the marker, and what it does there would be lost.
# Two late values in one place fail here, as functions do not merge.
let is_intact = fun late =>
  std.is_record late && std.record.has_field "function" late && std.seq late.function (std.record.length late == 3)
in
let computed_by = fun late checked => if is_intact late then computation late.inputs late.function checked else late in
# The value of a late one, merged with the fields that stand beside the marker.
let settled = fun value known =>
  let result = value."%{marker}".compute known in
  let rest = std.record.remove marker value in
  if std.record.is_empty rest then result else rest & result
in
# Makes a contract that lets a late value pass, and checks its result instead.
let patient = fun check =>
  let rec Self =
    std.contract.custom (fun label value =>
      if is_late value then
        'Ok { "firn:late" = computed_by value."%{marker}" (fun known => std.contract.apply Self label (settled value known)) }
      else
        check label value
    )
  in
  Self
in
let accept = fun text test =>
  patient (fun _label value => if value == null || test value then 'Ok value else fail "expected %{text}")
in
let is_template = fun value => std.is_string value && (std.string.contains "${" value || std.string.contains ("%" ++ "{") value) in
# Null is "unset", and only the engine knows what a template gives: both pass for any type.
let lenient = fun check =>
  patient (fun label value => if value == null || is_template value then 'Ok value else check label value)
in
let reference = fun address => "${" ++ address ++ "}" in
let step = fun address suffix => if address == null then null else address ++ suffix in
let is_set = fun name record => std.record.has_field name record && record."%{name}" != null in
let counted = fun min max count result =>
  if count < min then
    fail "expected at least %{std.to_string min} of these, got %{std.to_string count}"
  else if max > 0 && count > max then
    fail "expected at most %{std.to_string max} of these, got %{std.to_string count}"
  else
    result
in
# Each merge copies its records, so merging in halves is much faster than one by one.
let rec merge_all = fun records =>
  let count = std.array.length records in
  if count <= 2 then
    std.record.merge_all records
  else
    let { left, right } = std.array.split_at (std.number.floor (count / 2)) records in
    merge_all left & merge_all right
in
# A record of blocks, each under a contract that depends on its name. Merging, unlike mapping, lets
# the blocks see each other with their contracts applied. Those beside a late set do not wait for it.
let rec by_name = fun contract =>
  let Later =
    std.contract.custom (fun label late =>
      'Ok (computed_by late (fun known => std.contract.apply (by_name contract) label (late.compute known)))
    )
  in
  let annotation = fun name => if name == marker then { "%{name}" | Later } else { "%{name}" | contract name } in
  std.contract.custom (fun _label value =>
    if std.is_record value then
      'Ok (value & merge_all (std.array.map annotation (std.record.fields value)))
    else
      fail "expected a record of objects by name"
  )
in
# As an input of a late value, an object stands for all its attributes, and not for what was written in it.
let rec with_references = fun value =>
  if std.is_array value then
    std.array.map with_references value
  else if !(std.is_record value) || is_late value then
    value
  else if std.record.has_field "_address" value then
    reference value._address
  else
    std.record.map (fun _name => with_references) value
in
# Nickel often has no place for these mistakes, so they are exported for firn to report.
let mistake = fun summary advice => { "firn:mistake" = [summary, advice] } in
let changed =
  mistake
    "code outside this Tf.late has changed its result, which is not known there"
    "Do that inside its function, or make it the input of another Tf.late."
in
# What firn exports. Of a late value, that is only the inputs.
let rec as_data = fun value =>
  std.typeof value
  |> match {
    'Record => std.record.map field_as_data value,
    'Array => std.array.map as_data value,
    'Function => mistake "this is a function, where a value is needed" "Give it all its arguments. Tf.late takes two: first the inputs, then the function.",
    _ => value,
  },
field_as_data = fun name value =>
  if name == marker then
    { inputs = if is_intact value then as_data value.inputs else changed }
  else if name == "depends_on" || name == "replace_triggered_by" then
    as_data (with_references value)
  else
    as_data value
in
{
  late = fun inputs function => { "firn:late" = computation (with_references inputs) function function },

  exported = as_data,

  settle = settled,

  # Nickel applies a field's contracts anew on each access, so n references to the n objects of a type
  # would take n² steps. Mapping stores the checked values. It also ends overriding, so it must come last.
  Shared =
    let stored = std.record.map (fun _name value => value) in
    let Types = std.contract.custom (fun _label types => 'Ok (if std.is_record types then stored types else types)) in
    std.contract.custom (fun _label config =>
      'Ok (stored (config & { resource | Types | optional, data | Types | optional, ephemeral | Types | optional }))
    ),

  # The last two replacements are of the characters that firn puts for a late value's $ and %.
  literal = fun text =>
    text
    |> std.string.replace "${" "$${"
    |> std.string.replace "\%{" "%\%{"
    |> std.string.replace "\u{FDD0}{" "$${"
    |> std.string.replace "\u{FDD1}{" "%\%{",

  Text = accept "a string" (fun value => std.is_string value || std.is_number value || std.is_bool value || std.is_enum value),

  Numeric =
    accept "a number" (fun value =>
      std.is_number value
      || is_template value
      || std.is_string value && std.string.is_match "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?$" value
    ),

  Boolean = accept "true or false" (fun value => is_template value || std.array.elem value [true, false, "true", "false", "1", "0"]),

  OneOf = fun words =>
    accept "one of: %{std.string.join ", " words}" (fun value =>
      (std.is_string value || std.is_enum value) && std.array.elem (std.to_string value) words
    ),

  NotNull = std.contract.custom (fun _label value => if value == null then fail "this argument is required, so it cannot be null" else 'Ok value),

  ListOf = fun Element => lenient (fun label value => std.contract.check (Array Element) label value),

  MapOf = fun Element => lenient (fun label value => std.contract.check { _ | Element } label value),

  Object = fun Fields => lenient (fun label value => std.contract.check Fields label value),

  ReadOnly = fun address name =>
    std.contract.custom (fun _label value =>
      if value == null || address != null && value == reference "%{address}.%{name}" then
        'Ok value
      else
        fail "`%{name}` is read-only: the provider sets it"
    ),

  member = fun address name => step address ".%{name}",

  # One body. Its computed attributes that are not set read as references, and are not exported.
  Body = fun address { computed, required, required_blocks } Fields =>
    patient (fun label value =>
      if !(std.is_record value) then
        fail "expected a record"
      else
        let dynamic = if is_set "dynamic" value then value.dynamic else {} in
        let absent = std.array.filter (fun name => !(std.record.has_field name value)) in
        let missing = std.array.filter (fun name => !(is_set name value || is_set name dynamic || is_late dynamic)) required_blocks in
        let unset = if address == null then [] else absent computed in
        let references = std.array.map (fun name => { "%{name}" | not_exported = reference "%{address}.%{name}" }) unset in
        std.contract.check Fields label value
        |> match {
          'Ok _ if absent required != [] => fail "missing definition for `%{std.array.first (absent required)}`",
          'Ok _ if missing != [] => fail "missing the required block `%{std.array.first missing}`",
          'Ok checked => 'Ok (checked & merge_all references),
          'Error { message = text, .. } => 'Error { message = text, notes = ["The fields are: %{std.string.join ", " (std.record.fields_with_opts Fields)}"] },
          error => error,
        }
    ),

  # The nested blocks of one name: a record, or an array of them.
  Blocks = fun nesting min max body address =>
    let at = fun index =>
      nesting
      |> match {
        'Single => address,
        'List => step address "[%{std.to_string index}]",
        _ => null,
      }
    in
    patient (fun label value =>
      if value == null then
        'Ok value
      else if std.is_array value then
        value
        |> std.array.map_with_index (fun index item => std.contract.apply (body (at index)) label item)
        |> (fun items => counted min max (std.array.length value) ('Ok items))
      else
        counted min max 1 (std.contract.check (body (at 0)) label value)
    ),

  # A record of bodies under names that the user picks, or an array of such records.
  Labelled = fun Each =>
    patient (fun label value =>
      if value == null then 'Ok value else std.contract.check (if std.is_array value then Array Each else Each) label value
    ),

  # All the objects of one type.
  Type = fun prefix body =>
    let Instance = fun name =>
      let address = "%{prefix}.%{name}" in
      patient (fun label value =>
        let without_address = if std.is_record value && std.record.has_field "_address" value then std.record.remove "_address" value else value in
        std.contract.check (body address) label without_address
        |> match {
          'Ok checked => 'Ok (checked & { _address | not_exported = address }),
          error => error,
        }
      )
    in
    by_name Instance,

  # Blocks such as outputs, whose names the user picks.
  Named = fun Each => by_name (fun _name => Each),

  # What may be exported by hand. It refuses objects whose type's contract was never imported, as
  # nothing would have checked them.
  AllChecked =
    std.contract.custom (fun _label config =>
      let unchecked =
        ["resource", "data", "ephemeral"]
        |> std.array.filter (fun key => std.record.has_field key config)
        |> std.array.flat_map (fun key =>
          std.record.to_array config."%{key}"
          |> std.array.filter (fun type => !(std.array.all (std.record.has_field "_address") (std.record.values type.value)))
          |> std.array.map (fun type => "%{key}.%{type.field} | (import \"DIR/%{key}/%{type.field}.ncl\")")
        )
      in
      if std.string.contains "\"%{marker}\":" (std.serialize 'Json (as_data config)) then
        fail "Tf.late cannot be exported: only firn can compute it, when it evaluates main.ncl itself"
      else if unchecked == [] then
        'Ok config
      else
        'Error { message = "a type has no contract", notes = ["Add to config, with the contracts' folder as DIR:"] @ unchecked }
    ),
}
