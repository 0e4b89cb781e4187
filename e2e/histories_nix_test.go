package e2e

import (
	"fmt"
	"strings"
)

// bodyForms are ways to write a body of its VALUES and its GUARDS, where w is the word.
var bodyForms = []string{
	"VALUES // GUARDS",
	"({ input, triggers_replace }: { inherit input triggers_replace; } // GUARDS) VALUES",
	"lib.mkMerge [ VALUES GUARDS ]",
	`lib.mkIf (w != "") (GUARDS // VALUES)`,
	`GUARDS // VALUES // lib.optionalAttrs (w == "none") { input = null; }`,
}

// layerForms has the definition of a layer in each style, and the words that it offers the next.
var layerForms = map[style][2]string{
	forEachStyle:       {"resource.terraform_data.NAME = tf.forEach WORDS (w: _: BODY w w);", "lib.concatMap (w: d.NAME.${w}.output.words) WORDS"},
	countStyle:         {"resource.terraform_data.NAME = tf.count (lib.length WORDS) (i: BODY (toString i) (lib.elemAt WORDS i));", "lib.concatMap (o: o.output.words) d.NAME"},
	namesStyle:         {`resource.terraform_data = lib.listToAttrs (map (w: lib.nameValuePair "NAME-${w}" (BODY w w)) WORDS);`, `lib.concatMap (w: d."NAME-${w}".output.words) WORDS`},
	conditionalStyle:   {`resource.terraform_data.NAME = lib.mkIf (lib.length WORDS > 1) (BODY "c" "c");`, "lib.optionals (d ? NAME) d.NAME.output.words"},
	engineForEachStyle: {`resource.terraform_data.NAME = GUARDS // { for_each = lib.genAttrs WORDS (w: (VALUES w w).input); input = tf.expr "each.value"; triggers_replace = TIE; };`, "lib.concatMap (w: d.NAME.${w}.output.words) WORDS"},
	writtenStyle:       {"locals.WORDS = WORDS;", "lib.concatMap (w: d.NAME.${w}.output.words) WORDS"},
	nixModuleStyle: {
		"module.NAME = tf.forEach WORDS (w: _: { word = w; source = { resource, var, ... }: { variable.word = { }; " +
			"resource.terraform_data.inner = BODY var.word var.word; output.words.value = resource.terraform_data.inner.output.words; }; });",
		"lib.concatMap (w: module.NAME.${w}.words) WORDS",
	},
	engineModuleStyle: {`module.NAME = tf.forEach WORDS (w: _: { source = "./FOLDER"; word = w; tie = SOMETIE; });`, "lib.concatMap (w: module.NAME.${w}.words) WORDS"},
	innerStyle:        {`module.NAME = { source = "./FOLDER"; words = WORDS; tie = SOMETIE; };`, "module.NAME.words"},
}

// firnFiles is the tower for firn.
func (m *tower) firnFiles() map[string]string {
	files := map[string]string{"main.tf": "locals { words = terraform_data.seed.output.words }\n"}
	var bindings, definitions strings.Builder
	for i, f := range m.floors {
		fill := strings.NewReplacer("NAME", f.name, "FOLDER", f.identity, "SOMETIE", f.tie("d.seed.id"), "TIE", f.tie("d.seed.id"),
			"WORDS", fmt.Sprint("w", i), "BODY", fmt.Sprint("body", i), "VALUES", fmt.Sprint("values", i), "GUARDS", fmt.Sprint("guards", i))
		bindings.WriteString(fill.Replace(fmt.Sprintf(`  VALUES = key: w: { input = { name = "FOLDER.${key}"; label = "${w}:%d"; words = map (s: w + s) %s; }; triggers_replace = TIE; };
  GUARDS = { %s };
  BODY = key: w: %s;
  w%d = %s;
`, f.salt, quotedList(f.suffixes, " "), f.nixGuards(), strings.ReplaceAll(bodyForms[f.form], "VALUES", "(VALUES key w)"), i+1, layerForms[f.style][1])))
		fmt.Fprintf(&definitions, "  { %s }\n", fill.Replace(layerForms[f.style][0]))
		switch f.style {
		case writtenStyle:
			text, _ := f.engineBlocks(fmt.Sprint("local.w", i), nil, "", files)
			files["main.tf"] += text
		case engineModuleStyle, innerStyle:
			f.addModule(files)
		}
	}
	for _, move := range m.moves {
		fmt.Fprintf(&definitions, "  { moved = [ { from = %q; to = %q; } ]; }\n", move[0], move[1])
	}
	if m.forbidden != "" {
		fmt.Fprintf(&definitions, `  { policy.word-list.object = { values, ... }: lib.optional (lib.hasPrefix "%s:" (values.input.label or "")) "that word is forbidden"; }`+"\n", m.forbidden)
	}
	if m.restless {
		definitions.WriteString(`  { resource.terraform_data.restless = { input.name = "restless"; triggers_replace = tf.call "uuid" [ ]; provisioner.local-exec.command = "echo create restless >> log"; }; }` + "\n")
	}
	files["infra.nix"] = fmt.Sprintf(`{ resource, module, local, lib, tf, ... }:
let
  d = resource.terraform_data;
  w0 = %s;
%sin
lib.mkMerge [
  { resource.terraform_data.seed = { input = { name = "seed"; words = %s; }; triggers_replace = %d; provisioner.local-exec = { when = "destroy"; command = %s; }; }; }
  { resource.terraform_data.knob = { input = { name = "knob"; label = "%d"; }; triggers_replace = %d; }; }
  { resource.terraform_data.%s.input.name = %[8]q; }
%s]
`, m.firstWords, &bindings, quotedList(m.words, " "), m.generation, engineCode(seedOnDestroy), m.knob[0], m.knob[1], m.loner, &definitions)
	return files
}

func (f floor) nixGuards() string {
	text := fmt.Sprintf("lifecycle.prevent_destroy = %t;", f.protected)
	if f.overlapping {
		text += " lifecycle.create_before_destroy = true;"
	}
	if f.trigger != "" {
		text += " lifecycle.replace_triggered_by = [ d." + f.trigger + " ];"
	}
	if f.provisioned {
		text += fmt.Sprintf(` provisioner = [ { local-exec.command = %s; } { local-exec = { when = "destroy"; command = %s; }; } ];`, engineCode(onCreate), engineCode(onDestroy))
	}
	return text
}

func engineCode(code string) string {
	return "tf.expr ''" + strings.ReplaceAll(code, "${", "''${") + "''"
}
