package nixtest

import "strings"

// rules are the ways to write a value of one kind. The simple ones lead to no endless nesting.
type rules struct{ simple, compound []string }

// oneOf splits alternatives, which stand on their own lines or between " ¦ ".
func oneOf(text string) []string {
	alternatives := strings.FieldsFunc(strings.TrimSpace(text), func(c rune) bool { return c == '\n' || c == '¦' })
	for i, alternative := range alternatives {
		alternatives[i] = strings.TrimSpace(alternative)
	}
	return alternatives
}

// forms give a value of any kind %T.
var forms = oneOf(`
	if %bool then %T else %T ¦ assert %bool || %bool; %T ¦ with %set; %T ¦ with { q = %T; }; with { r = 1; }; q
	let i = %closedInt; in %T ¦ let q = r; r = %T; in q ¦ let inherit ({ q = %T; }) q; in q ¦ let { body = q; q = %T; }
	(x: %T) %any ¦ (s: i: %T) %str %int ¦ ({ q ? %T, r ? q }: r) { } ¦ ({ q, ... }@r: r.q) { q = %T; z = %error; }
	{ q.r = %T; q.z = %any; }.q.r ¦ rec { q = r; r = %T; }.q ¦ %set.q.r or %T ¦ { ${%name} = %T; }.a or %T
	{ __functor = self: _: self.q; q = %T; } %any ¦ rec { __overrides.r = %T; q = r; r = %error; }.q
	seq %any %T ¦ deepSeq %any %T ¦ head [ %T %error ] ¦ elemAt [ %T %T %T ] %small ¦ getAttr "q" { q = %T; }
	let r = tryEval %T; in if r.success then r.value else %T ¦ addErrorContext "note" %T ¦ traceVerbose %error %T
	trace %str %T ¦ warn %str %T ¦ foldl' (q: x: q) %T %list`)

// fragments are pieces of text, not expressions.
var fragments = map[string][]string{
	"text":  {"", "", "%char", "%char%char", "%char%char%char%text", "%char%char%text"},
	"char":  {"a", "a", "b", "b", "c", "A", "Z", "0", "1", "7", " ", "-", ".", "/", "_", ",", "'", `\n`, `\t`, `\r`, `\"`, `\\`, `\${`, "$ ", "é", "<", "&", "*", "["},
	"line":  {"", "a", " ", "  ", "\n", "\n  ", "\n    ", "\t", "''$", "'''", "''\\n", "''\\ ", "${s}", "$$", "\\", "%line%line", "%line%line%line", "%line%line%line"},
	"ab":    {"", "a", "b", "a%ab", "b%ab", "ab%ab", "aa%ab", "c%ab", "-%ab", "é"},
	"re":    {"a", "b", "%atom", "%atom%times", "%atom%times%re", "%atom%re", "%re|%re", "(%re)%times%re", "(%re|%re)%times", "(%re)(%re)", "^%re", "%re$", "(%re|)", "%re%odd"},
	"atom":  {"a", "a", "b", "b", "c", ".", "[ab]", "[^a]", "[a-c]", "[[:alpha:]]", "(ab)", "(a|ab)", "(a*)", "()", "é"},
	"times": {"*", "*", "+", "?", "{2}", "{1,}", "{0,2}", "", ""},
	"odd":   oneOf(`$ ¦ ] ¦ } ¦ { ¦ ( ¦ ) ¦ \\. ¦ \\d ¦ \\] ¦ \\} ¦ \\- ¦ \\\\ ¦ []a] ¦ [^]a] ¦ [a-] ¦ [-a] ¦ [c-a] ¦ [a-b-c] ¦ [--a] ¦ [\\a] ¦ [[:w:]-] ¦ [[:x:]] ¦ [[.a.]] ¦ [[=a=]] ¦ [é] ¦ [[a] ¦ {,1} ¦ {2,1} ¦ c*? ¦ ^* ¦ |*`),
	"part":  oneOf(`1 ¦ 2 ¦ 10 ¦ 0 ¦ 01 ¦ pre ¦ a ¦ rc1 ¦ 3b ¦ 99999999999 ¦ +1`),
	"ver":   {"%part", "%part.%ver", "%part.%ver", "%part-%ver", "%part..%ver", ""},
	"json": oneOf(`1 ¦ -0 ¦ 1.5e3 ¦ 1E-2 ¦ 01 ¦ 1e999 ¦ 9223372036854775808 ¦ -9223372036854775809 ¦ 99999999999999999999 ¦ true ¦ null ¦ "a\né\/" ¦ "\u00e9\ud83d\ude00"
		"\ud83d" ¦ "\u0001\u007f" ¦ [] ¦ [%json, %json] ¦ [%json,] ¦ {} ¦ {"a": %json, "b": %json} ¦ {"a":%json,"a":%json}`),
	"toml": oneOf(`1 ¦ -7 ¦ 1_000 ¦ 0x1f ¦ 0o7 ¦ 0b1 ¦ 1.5 ¦ 1e3 ¦ inf ¦ true ¦ "a\tb" ¦ 'c\d' ¦ """e""" ¦ 1979-05-27 ¦ 01 ¦ [] ¦ [%toml, %toml,] ¦ { a = %toml, b.c = %toml }`),
}

var grammar = map[string]rules{
	"any":   {simple: oneOf(`%int ¦ %str ¦ %bool ¦ %list ¦ %set ¦ %float ¦ %path ¦ null ¦ x ¦ %fn ¦ %ints ¦ %strs`)},
	"plain": {simple: oneOf(`%int ¦ %str ¦ %bool ¦ %ints ¦ %strs ¦ %float ¦ null ¦ %tree`)},
	"error": {simple: oneOf(`throw "no" ¦ throw "no" ¦ assert false; 1 ¦ abort "no" ¦ { }.q`)},
	"small": {simple: oneOf(`0 ¦ 1 ¦ 2 ¦ 0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ -1`)},
	"name":  {simple: oneOf(`"a" ¦ "b" ¦ "c" ¦ "a" ¦ "b" ¦ "x y" ¦ "" ¦ "if" ¦ "Z9"`)},
	"names": {simple: oneOf(`[ ] ¦ [ %name ] ¦ [ "a" "b" ] ¦ [ "a" ] ¦ [ %name %name ] ¦ [ %name %name %name ]`)},
	"num":   {simple: oneOf(`%int ¦ %int ¦ %float`)},

	"closedInt": {simple: oneOf(`%small ¦ 42`)},
	"version":   {simple: oneOf(`"%ver"`)},
	"subject":   {simple: oneOf(`"%ab%ab" ¦ "%ab%ab%ab"`)},
	"algorithm": {simple: oneOf(`"md5" ¦ "sha1" ¦ "sha256" ¦ "sha512"`)},

	"int": {oneOf(`%small ¦ %small ¦ %small ¦ i ¦ 42 ¦ -17 ¦ 255 ¦ 1000003`), oneOf(`
		%int + %int ¦ %int - %int * %int ¦ %int / %int ¦ - %int ¦ %int - -%int ¦ 9223372036854775807 - %int ¦ 4611686018427387904 * %int
		add %int %int ¦ sub %int %int ¦ mul %int %int ¦ div %int %int ¦ bitAnd %int %int ¦ bitOr %int %int ¦ bitXor %int %int
		length %list ¦ stringLength %str ¦ compareVersions %version %version ¦ foldl' (a: i: a + %int) %int %ints ¦ head %ints
		ceil (%small / 1.7) ¦ floor (%small * 0.7) ¦ floor %small ¦ langVersion ¦ (unsafeGetAttrPos %name %set).column or 0 ¦ __curPos.column`)},
	"float": {oneOf(`0.5 ¦ 1.0 ¦ .1 ¦ 2.5e-7 ¦ 1.e15 ¦ 1234567.0 ¦ 0.0 ¦ %randomFloat ¦ %randomFloat`), oneOf(`
		%float + %num ¦ %num - %float ¦ %float * %num ¦ %num / %float ¦ - %float ¦ add %num %float ¦ div %float %num`)},
	"bool": {oneOf(`true ¦ false`), oneOf(`
		!%bool ¦ %bool && %bool || %bool ¦ %bool -> %bool -> %bool ¦ !%bool == %bool ¦ %any == %any ¦ %list != %list ¦ %set == %set
		let x = %closed; in [ x ] == [ x ] ¦ let x = %closed; in x == x ¦ %num < %num ¦ %str >= %str ¦ %ints <= %ints ¦ %path > %path
		lessThan %num %num ¦ %set ? a ¦ %any ? a.b ¦ %set ? ${%name} ¦ hasAttr %name %set ¦ elem %any %list ¦ hasContext %str
		any %test %ints ¦ all %test %ints ¦ (tryEval %any).success ¦ pathExists %path ¦ pathExists (toString %path + "/")
		isAttrs %any ¦ isBool %any ¦ isFloat %any ¦ isFunction %any ¦ isInt %any ¦ isList %any ¦ isNull %any ¦ isPath %any ¦ isString %any`)},
	"closed": {simple: oneOf(`q: q ¦ { f = q: q; } ¦ [ (q: q) ] ¦ length ¦ 1 ¦ %error`)},
	"str": {oneOf(`"%text" ¦ "%text" ¦ "%text%text" ¦ s ¦ %name ¦ ''%line%line%line.''`), oneOf(`
		%str + %str ¦ "%text${%str}%text" ¦ ''%line${%str}%line%line.'' ¦ toString %any ¦ toJSON %any ¦ toXML %any ¦ typeOf %any ¦ a:b/c?d
		substring %small %small %str ¦ concatStringsSep %str %strs ¦ replaceStrings [ %name "%char" "%char%char" ] [ %str %str %str ] %str
		baseNameOf %str ¦ baseNameOf %path ¦ dirOf "/a%ab/b" ¦ dirOf %name ¦ hashString %algorithm %str ¦ placeholder %name ¦ toPath "/%text"
		convertHash { hash = hashString "sha1" %str; hashAlgo = "sha1"; toHashFormat = elemAt [ "base16" "nix32" "base64" "sri" ] %small; }
		"${{ __toString = self: %str; }}" ¦ "${{ outPath = %str; }}" ¦ getEnv %name ¦ currentSystem ¦ storeDir ¦ toString (dirOf /. + %name)
		%stored ¦ %stored ¦ unsafeDiscardStringContext %str ¦ unsafeDiscardOutputDependency %drv.drvPath ¦ appendContext %str (getContext %str)
		addDrvOutputDependencies (unsafeDiscardOutputDependency %drv.drvPath)
		readFile ./outcome.nix ¦ hashFile %algorithm ./outcome.nix ¦ readFileType %path`)},
	"stored": {simple: oneOf(`"${./outcome.nix}" ¦ toFile "f" "%text" ¦ path { path = ./outcome.nix; name = "n"; recursive = %bool; }`), compound: oneOf(`
		"${%drv}" ¦ %drv.outPath ¦ toFile %name %str ¦ filterSource (q: type: baseNameOf q == "outcome.nix" && %bool) ./.`)},
	"drv": {oneOf(`derivation { name = "n"; system = "s"; builder = "b"; }`), oneOf(`
		derivation { name = %name; system = "s"; builder = "b${%str}"; args = %strs; ${%name} = %plain; }
		(derivation { name = "n"; system = "s"; builder = "b"; outputs = [ "dev" "out" ]; x = %str; y = %drv; }).out
		derivation { name = "n"; system = "s"; builder = "b"; __structuredAttrs = %bool; __ignoreNulls = %bool; x = %any; y = null; }
		derivation { name = "n"; system = "s"; builder = "b"; x = %str; outputHashMode = if %bool then "flat" else "recursive"; outputHashAlgo = "sha256"; outputHash = hashString "sha256" %str; }
		import <nix/fetchurl.nix> { url = "file:///a"; sha1 = hashString "sha1" %str; unpack = %bool; }`)},
	"path": {oneOf(`./. ¦ ./outcome.nix ¦ ./a/../b ¦ ./no/such`), oneOf(`
		%path + %name ¦ %path + "/q/../%ab" ¦ %path + %path ¦ ./a${%name}/b ¦ dirOf %path ¦ findFile [ { path = ./.; prefix = "p"; } ] "p/outcome.nix"`)},
	"ints": {oneOf(`[ ] ¦ [ %int ] ¦ [ %int %int ] ¦ [ %int %int %int ] ¦ [ %small %small %small %small %small ]`), oneOf(`
		%ints ++ %ints ¦ map (i: %int) %ints ¦ filter %test %ints ¦ genList (i: %int) %small ¦ genList (i: bitXor (i * 7) 21 / 3) 37 ¦ tail %ints
		sort lessThan %ints ¦ sort (a: b: a / 2 > b / 2) %ints ¦ concatLists [ %ints %ints ] ¦ concatMap (i: %ints) %ints ¦ (partition %test %ints).wrong`)},
	"strs": {oneOf(`[ ] ¦ [ %str ] ¦ [ %str %str ] ¦ [ %str %str %str ] ¦ %names`), oneOf(`
		attrNames %set ¦ splitVersion %version ¦ map (s: %str) %strs ¦ sort (a: b: a < b) %strs ¦ filter isString (split "[ab-]+|%char" %str)`)},
	"list": {oneOf(`%ints ¦ %strs ¦ [ ] ¦ [ %plain %ints ] ¦ [ [ ] %int [ %strs ] ]`), oneOf(`
		[ %any %any ] ¦ %list ++ %list ¦ map %fn %list ¦ attrValues %set ¦ catAttrs %name [ %set %set ] ¦ split "%atom%times%atom" %subject ¦ [ (match "(%atom%times)(.*)" %subject) ]
		genericClosure { startSet = map (key: { inherit key; }) %ints; operator = q: [ { key = q.key / 2; from = q.key; } ]; }
		genericClosure { startSet = [ { key = %plain; } { key = %plain; } ]; operator = _: [ ]; } ¦ sort lessThan [ %plain %plain ]
		[ (fromJSON ''%json'') ] ¦ [ (fromJSON (toJSON %plain)) ]`)},
	"sets": {simple: oneOf(`[ ] ¦ [ %tree ] ¦ [ %tree %tree ] ¦ [ %tree %tree %tree ]`)},
	"tree": {simple: oneOf(`{ } ¦ { a = %int; } ¦ { b = %str; c = %int; } ¦ { a.b = %int; c = null; } ¦ { a = { b.c = %str; c = %ints; }; "x y" = %bool; } ¦ { a = { }; b.a = 1; }`)},
	"set": {oneOf(`%tree`), oneOf(`
		{ a = %any; ${%name} = %any; } ¦ { b.a = %any; b = { c = %any; }; ${null} = 1; } ¦ rec { a = %any; b = [ a ]; inherit i s; } ¦ { inherit (%set) a; }
		%set // %set ¦ removeAttrs %set %names ¦ intersectAttrs %set %set ¦ mapAttrs (s: x: %any) %set ¦ zipAttrsWith (s: x: %any) [ %set %set ]
		listToAttrs [ { name = %name; value = %any; } { name = %name; value = %any; } ] ¦ groupBy (i: toString %int) %ints ¦ partition %test %ints
		functionArgs %fn ¦ tryEval %any ¦ parseDrvName "a%ab-%ver" ¦ getContext %str ¦ %drv ¦ fromTOML ''a = %toml ${"\n"}[t.u]${"\n"}b = %toml ''
		derivationStrict { name = "n"; system = "s"; builder = %str; } ¦ parseFlakeRef "github:a/b/v%part" ¦ { q = flakeRefToString { type = "gitlab"; owner = "a"; repo = "b"; }; }`)},
	"fn":   {oneOf(`x: x ¦ x: [ x ] ¦ toString ¦ _: 1`), oneOf(`x: %any ¦ { a, b ? %any }: a ¦ r@{ c ? 1, ... }: r ¦ add %int ¦ typeOf`)},
	"test": {oneOf(`i: i > 1 ¦ i: i == 0 ¦ i: i / 2 * 2 == i ¦ _: true`), oneOf(`i: %bool ¦ lessThan %int`)},
}
