# What firn must know of a configuration before it can install providers and write contracts. It forces
# as little as it can, since computed attributes cannot be read yet.
let rec records = fun value => if std.is_array value then std.array.flat_map records value else std.array.filter std.is_record [value] in
let only = fun names record =>
  names
  |> std.array.filter (fun name => std.record.has_field name record)
  |> std.array.map (fun name => { "%{name}" = record."%{name}" })
  |> std.record.merge_all
in
# Mapping keeps `not_exported`, so what the configuration hides stays out.
let each = fun function value => if std.is_record value then std.record.map function value else {} in
let names = each (fun _name _value => null) in
# A call keeps the names of its arguments, since Terraform's init asks for the required ones.
let bare_call = fun call =>
  records call
  |> std.array.map (each (fun name value => if std.array.elem name ["source", "version", "providers"] then value else null))
  |> std.record.merge_all
in
let config = fun main =>
  if std.is_record main && std.record.has_field "config" main && std.is_record main.config then
    main.config
  else
    std.fail_with "main.ncl must be a record whose field `config` is a record"
in
let has_types = fun key => std.array.elem key ["resource", "data", "ephemeral"] in
{
  # The configuration with only the names of types and providers, and with what init needs.
  # One more field names what stands beside it.
  outline = fun main =>
    config main
    |> each (fun key value =>
      if key == "terraform" || key == "variable" then
        value
      else if key == "module" then
        each (fun _name => bare_call) value
      else if has_types key || key == "provider" then
        names value
      else
        null
    )
    |> std.record.insert "firn:beside" (std.record.fields main),

  # The same, down to the `provider` argument of each object.
  providers = fun main =>
    let argument = fun name body => if name != "firn:late" && std.is_record body then only ["provider"] body else {} in
    config main |> each (fun key value => if has_types key then each (fun _type => each argument) value else {}),
}
