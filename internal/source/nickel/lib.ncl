# What the generated contracts are made of. An address is the engine's name for a place, such as
# "aws_instance.web", or null where the engine has none.
let fail = fun text => 'Error { message = text } in
let accept = fun text test =>
  std.contract.custom (fun _label value => if value == null || test value then 'Ok value else fail "expected %{text}")
in
let is_template = fun value => std.is_string value && (std.string.contains "${" value || std.string.contains ("%" ++ "{") value) in
# Null is "unset", and only the engine knows what a template gives: both pass for any type.
let lenient = fun check =>
  std.contract.custom (fun label value => if value == null || is_template value then 'Ok value else check label value)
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
# Attaches a contract that depends on the field's name. Merging, unlike mapping, lets the fields
# see each other with their contracts applied.
let by_name = fun contract record =>
  std.array.fold_left (fun result name => result & { "%{name}" | contract name }) record (std.record.fields record)
in
{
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
  Body = fun address { computed, required_blocks } Fields =>
    std.contract.custom (fun label value =>
      if !(std.is_record value) then
        fail "expected a record"
      else
        let dynamic = if is_set "dynamic" value then value.dynamic else {} in
        let missing = std.array.filter (fun name => !(is_set name value || is_set name dynamic)) required_blocks in
        let unset = if address == null then [] else std.array.filter (fun name => !(std.record.has_field name value)) computed in
        let with_reference = fun body name => body & { "%{name}" | not_exported = reference "%{address}.%{name}" } in
        if missing != [] then
          fail "missing the required block `%{std.array.first missing}`"
        else
          std.contract.check Fields label value
          |> match {
            'Ok checked => 'Ok (std.array.fold_left with_reference checked unset),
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
    std.contract.custom (fun label value =>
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
    std.contract.custom (fun label value =>
      if value == null then 'Ok value else std.contract.check (if std.is_array value then Array Each else Each) label value
    ),

  # All the objects of one type.
  Type = fun prefix body =>
    let Instance = fun name =>
      let address = "%{prefix}.%{name}" in
      std.contract.custom (fun label value =>
        let without_address = if std.is_record value && std.record.has_field "_address" value then std.record.remove "_address" value else value in
        std.contract.check (body address) label without_address
        |> match {
          'Ok checked => 'Ok (checked & { _address | not_exported = address }),
          error => error,
        }
      )
    in
    std.contract.custom (fun _label value => if std.is_record value then 'Ok (by_name Instance value) else fail "expected a record of objects by name"),

  # Refuses objects whose type's contract was never imported, as nothing would have checked them.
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
      if unchecked == [] then
        'Ok config
      else
        'Error { message = "a type has no contract", notes = ["Add to config, with the contracts' folder as DIR:"] @ unchecked }
    ),
}
