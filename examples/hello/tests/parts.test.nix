{
  one-object-for-each-of-the-first-two-parts = {
    mock.resource.terraform_data.site.id = "abc-de-f";
    expr = { resource, output, lib, ... }: { keys = lib.attrNames resource.terraform_data.part; inherit (output) parts; };
    expected = {
      keys = [ "abc" "de" ];
      parts = [ "ABC is 3 characters long" "DE is 2 characters long" ];
    };
  };
}
