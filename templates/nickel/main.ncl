# Run `firn apply`, change something here, and run `firn plan`. firn writes schema.ncl.
let Tf = import "./schema.ncl" in
{
  name | default = "world",

  config = {
    # terraform_data is built into the engine. Real objects look the same:
    #   resource.aws_s3_bucket.site.bucket = "my-site",
    resource.terraform_data.server.input = name,

    # The id is known only after apply. Tf.late calls the function then.
    output.greeting.value =
      Tf.late resource.terraform_data.server.id (fun id =>
        "Hello, %{name}! Your server is %{std.string.uppercase (std.string.substring 0 8 id)}."
      ),
  },
} | Tf.Config
