locals {
  written = split(",", "w,${terraform_data.names.output}")
}
