package schema

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// laterArguments are those that an engine takes and both schema libraries lack, by the path of
// their block. Their values go unchecked. The tests compare the result with the engines.
var laterArguments = map[string]string{
	"variable":            "default",
	"provider":            "for_each",
	"module":              "ignore_nested_deprecations",
	"module.lifecycle":    "enabled",
	"resource.lifecycle":  "enabled",
	"data.lifecycle":      "enabled",
	"ephemeral.lifecycle": "enabled",

	"terraform.backend.azurerm": `ado_pipeline_service_connection_id client_certificate client_id_file_path
		client_secret_file_path lookup_blob_endpoint oidc_request_token oidc_request_url oidc_token
		oidc_token_file_path timeout_seconds use_aks_workload_identity use_cli use_oidc`,
	"terraform.backend.cos":             "cam_role_name profile shared_credentials_dir",
	"terraform.backend.cos.assume_role": "external_id",
	"terraform.backend.gcs":             "universe_domain",
	"terraform.backend.http":            "headers",
	"terraform.backend.inmem":           "lock_id",
	"terraform.backend.kubernetes":      "config_paths",
	"terraform.backend.oci": `auth bucket config_file_profile fingerprint key kms_key_id namespace private_key
		private_key_password private_key_path region sse_customer_algorithm sse_customer_key
		sse_customer_key_sha256 tenancy_ocid user_ocid workspace_key_prefix`,
	"terraform.backend.oss": `assume_role_policy assume_role_role_arn assume_role_session_expiration
		assume_role_session_name sts_endpoint tablestore_instance_name`,
	"terraform.backend.pg": "index_name table_name",
	"terraform.backend.s3": "lock_tags state_tags",
	// Terraform also takes a map here.
	"terraform.cloud.workspaces": "tags",
}

// openBlocks are the blocks whose content no library describes.
var openBlocks = []string{"module", "terraform.encryption", "terraform.state_store", "check.data"}

// correct makes the libraries' schema accept all that the engines accept.
func correct(root *Block) {
	delete(root.Blocks, "action") // not one of a module's keys
	for path, names := range laterArguments {
		block := root.ensure(path)
		for _, name := range strings.Fields(names) {
			block.Attributes[name] = &Attribute{Type: cty.DynamicPseudoType, Optional: true}
		}
	}
	for _, path := range openBlocks {
		root.ensure(path).Open = true
	}
	// Any setting of a backend may come from a .tfbackend file or the environment instead.
	for _, backend := range root.ensure("terraform").Blocks["backend"].Variants {
		backend.makeOptional()
	}
	// A provisioner's connection and its resource's are merged, so either may lack the host.
	for _, key := range []string{"resource", "removed"} {
		root.ensure(key + ".connection").makeOptional()
		for _, provisioner := range root.Blocks[key].Blocks["provisioner"].Variants {
			provisioner.ensure("connection").makeOptional()
		}
		root.Blocks[key].Blocks["lifecycle"].MinItems, root.Blocks[key].Blocks["lifecycle"].MaxItems = 0, 1
	}
	root.ensure("removed.lifecycle").makeOptional()
}

// ensure finds the block at a dotted path, adding those on the way that are missing.
func (b *Block) ensure(path string) *Block {
	steps := strings.Split(path, ".")
	for len(steps) > 0 {
		if b.Blocks[steps[0]] == nil {
			b.Blocks[steps[0]] = &NestedBlock{Block: newBlock(), Nesting: NestingList}
		}
		nested := b.Blocks[steps[0]]
		b, steps = nested.Block, steps[1:]
		if nested.Variants != nil && len(steps) > 0 {
			if nested.Variants[steps[0]] == nil {
				nested.Variants[steps[0]] = newBlock()
			}
			b, steps = nested.Variants[steps[0]], steps[1:]
		}
	}
	return b
}

func (b *Block) makeOptional() {
	for _, attribute := range b.Attributes {
		attribute.Required, attribute.Optional = false, true
	}
	for _, nested := range b.Blocks {
		nested.MinItems = 0
		nested.makeOptional()
	}
}
