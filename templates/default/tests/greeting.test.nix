# Run `firn test`. It applies the project on mocks, and touches nothing real.
{
  greets-by-name = {
    var.name = "Ada";
    mock.resource.terraform_data.server.id = "0a1b2c3d-4e5f";
    expr = { output, ... }: output.greeting;
    expected = "Hello, Ada! Your server is 0A1B2C3D.";
  };
}
