package e2e

import (
	"fmt"
	"strings"
)

// engineFiles is the tower for the engine alone. As in firn, a layer depends on what its names come from.
func (m *tower) engineFiles() map[string]string {
	files := map[string]string{}
	main := fmt.Sprintf(`resource "terraform_data" "seed" {
  input = { name = "seed", words = %s }
  triggers_replace = %d
  provisioner "local-exec" {
    when = destroy
    command = %s
  }
}
resource "terraform_data" "knob" {
  input = { name = "knob", label = "%d" }
  triggers_replace = %d
}
resource "terraform_data" %q { input = { name = %[6]q } }
`, quotedList(m.words, ", "), m.generation, seedOnDestroy, m.knob[0], m.knob[1], m.loner)
	if m.restless {
		main += `resource "terraform_data" "restless" {
  input = { name = "restless" }
  triggers_replace = uuid()
  provisioner "local-exec" { command = "echo create restless >> log" }
}
`
	}
	words, below := m.words, []string{"terraform_data.seed"}
	for _, f := range m.floors {
		if f.style == conditionalStyle {
			words = map[bool][]string{true: {"c"}}[len(words) > 1]
		}
		text, blocks := f.engineBlocks(quotedList(words, ", "), words, "depends_on = ["+strings.Join(below, ", ")+"]", files)
		main, below = main+text, append(blocks, below...)
		var next []string
		for _, word := range words {
			for _, suffix := range f.suffixes {
				next = append(next, word+suffix)
			}
		}
		words = next
	}
	for _, move := range m.moves {
		main += fmt.Sprintf("moved {\n  from = %s\n  to = %s\n}\n", move[0], move[1])
	}
	files["main.tf"] = main
	return files
}

// engineBlocks writes a layer whose words are the value of the expression list, and gives the addresses
// of its blocks. Modules go into files.
func (f floor) engineBlocks(list string, words []string, dependsOn string, files map[string]string) (text string, blocks []string) {
	const seed = "terraform_data.seed.id"
	switch f.style {
	case countStyle:
		text = f.resource(f.name, fmt.Sprintf("count = length(%s)\n  %s", list, dependsOn), "count.index", "element(concat("+list+`, [""]), count.index)`, seed)
	case namesStyle, conditionalStyle:
		for _, word := range words {
			name := map[style]string{namesStyle: f.name + "-" + word, conditionalStyle: f.name}[f.style]
			text, blocks = text+f.resource(name, dependsOn, `"`+word+`"`, `"`+word+`"`, seed), append(blocks, "terraform_data."+name)
		}
		return text, blocks
	case nixModuleStyle, engineModuleStyle:
		f.addModule(files)
		return fmt.Sprintf("module %q {\n  source = \"./%s\"\n  for_each = toset(%s)\n  word = each.key\n  tie = %s\n  %s\n}\n", f.name, f.identity, list, f.tie(seed), dependsOn), []string{"module." + f.name}
	case innerStyle:
		f.addModule(files)
		return fmt.Sprintf("module %q {\n  source = \"./%s\"\n  words = %s\n  tie = %s\n  %s\n}\n", f.name, f.identity, list, f.tie(seed), dependsOn), []string{"module." + f.name}
	default:
		text = f.resource(f.name, fmt.Sprintf("for_each = toset(%s)\n  %s", list, dependsOn), "each.key", "each.key", seed)
	}
	return text, []string{"terraform_data." + f.name}
}

func (f floor) tie(seed string) string { return map[bool]string{true: seed, false: "null"}[f.tied] }

// addModule adds the engine module of a layer.
func (f floor) addModule(files map[string]string) {
	text := "variable \"word\" {}\n" + f.resource("inner", "", "var.word", "var.word", "var.tie") + `output "words" { value = terraform_data.inner.output.words }`
	if f.style == innerStyle {
		text = "variable \"words\" {}\n" + f.resource("inner", "for_each = toset(var.words)", "each.key", "each.key", "var.tie") +
			`output "words" { value = flatten([for o in terraform_data.inner : o.output.words]) }`
	}
	files[f.identity+"/main.tf"] = text + "\nvariable \"tie\" { default = null }\n"
}

// resource writes a block. key, word and seed are expressions.
func (f floor) resource(name, meta, key, word, seed string) string {
	text := fmt.Sprintf(`resource "terraform_data" %q {
  %s
  input = { name = "%s.${%s}", label = "${%s}:%d", words = [for s in %s : "${%[5]s}${s}"] }
  triggers_replace = %[8]s
  lifecycle {
    prevent_destroy = %t
`, name, meta, f.identity, key, word, f.salt, quotedList(f.suffixes, ", "), f.tie(seed), f.protected)
	if f.overlapping {
		text += "    create_before_destroy = true\n"
	}
	if f.trigger != "" {
		text += "    replace_triggered_by = [terraform_data." + f.trigger + "]\n"
	}
	if text += "  }\n"; f.provisioned {
		text += fmt.Sprintf("  provisioner \"local-exec\" { command = %s }\n  provisioner \"local-exec\" {\n    when = destroy\n    command = %s\n  }\n", onCreate, onDestroy)
	}
	return text + "}\n"
}
