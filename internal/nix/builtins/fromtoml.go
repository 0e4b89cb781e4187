package builtins

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"firn/internal/nix/eval"
	"firn/internal/nix/syntax"
)

// go-toml parses, and the tables are put together here: its own decoder searches all of a table's
// keys for each new one, which takes quadratic time.

func fromTOML(ev *eval.Evaluator, pos syntax.Pos, args []eval.Value) (eval.Value, error) {
	text, err := ev.ForceText(pos, args[0])
	if err != nil {
		return nil, err
	}
	var r tomlReader
	r.Reset([]byte(strings.TrimPrefix(text, byteOrderMark)))
	v, err := r.document()
	if err != nil {
		if located, ok := errors.AsType[*unstable.ParserError](err); ok {
			r.offset = cap(r.Data()) - cap(located.Highlight) // which is a part of the data
		}
		line := 1 + bytes.Count(r.Data()[:min(max(r.offset, 0), len(r.Data()))], []byte("\n"))
		return nil, ev.Errorf(pos, "cannot read TOML: line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return v, nil
}

// maxTOMLDepth bounds how deep keys may nest tables. The parser bounds arrays and inline tables.
const maxTOMLDepth = 10_000

// tomlOrigin is how a table came to be, which decides what may add to it.
type tomlOrigin uint8

const (
	impliedByHeader tomlOrigin = iota // a in [a.b]
	namedByHeader
	impliedByKey // a in a.b = 1
	tableArray
	finishedValue
)

// tomlEntry is what a key names.
type tomlEntry struct {
	origin  tomlOrigin
	depth   int
	members map[string]*tomlEntry
	items   []*tomlEntry // of a tableArray
	value   eval.Value   // of a finishedValue
}

func (e *tomlEntry) add(name string, origin tomlOrigin) *tomlEntry {
	if e.members == nil {
		e.members = map[string]*tomlEntry{}
	}
	added := &tomlEntry{origin: origin, depth: e.depth + 1}
	e.members[name] = added
	return added
}

func (e *tomlEntry) finish() eval.Value {
	switch e.origin {
	case finishedValue:
		return e.value
	case tableArray:
		list := eval.MakeList(len(e.items))
		for i, item := range e.items {
			list.Items()[i] = item.finish()
		}
		return list
	}
	members := make([]eval.Attr, 0, len(e.members))
	for name, entry := range e.members {
		members = append(members, member(name, entry.finish()))
	}
	return eval.NewAttrs(members)
}

type tomlReader struct {
	unstable.Parser
	offset int // of the last key, for errors
}

func (r *tomlReader) document() (_ eval.Value, err error) {
	root := &tomlEntry{}
	for table := root; err == nil && r.NextExpression(); {
		if node := r.Expression(); node.Kind == unstable.KeyValue {
			err = r.assign(table, node)
		} else {
			table, err = r.header(root, node)
		}
	}
	if err == nil {
		err = r.Error()
	}
	if err != nil {
		return nil, err
	}
	return root.finish(), nil
}

// descend follows a dotted key to its last part. It makes the tables on the way with the given origin.
func (r *tomlReader) descend(table *tomlEntry, node *unstable.Node, origin tomlOrigin) (*tomlEntry, string, error) {
	for key := node.Key(); key.Next(); {
		name := string(key.Node().Data)
		r.offset = int(key.Node().Raw.Offset)
		switch next := table.members[name]; {
		case strings.Contains(name, "\x00"):
			return nil, "", errNul
		case table.depth >= maxTOMLDepth:
			return nil, "", fmt.Errorf("tables are nested more than %d deep", maxTOMLDepth)
		case key.IsLast():
			return table, name, nil
		case next == nil:
			table = table.add(name, origin)
		case next.origin == finishedValue, origin == impliedByKey && next.origin != impliedByKey:
			return nil, "", alreadyDefined(name)
		case next.origin == tableArray:
			table = next.items[len(next.items)-1]
		default:
			table = next
		}
	}
	return nil, "", errors.New("a key is missing")
}

func alreadyDefined(name string) error { return fmt.Errorf("the key %q is already defined", name) }

// header gives the table that [a.b] or [[a.b]] opens.
func (r *tomlReader) header(root *tomlEntry, node *unstable.Node) (*tomlEntry, error) {
	parent, name, err := r.descend(root, node, impliedByHeader)
	if err != nil {
		return nil, err
	}
	wanted := impliedByHeader
	if node.Kind == unstable.ArrayTable {
		wanted = tableArray
	}
	entry := parent.members[name]
	if entry == nil {
		entry = parent.add(name, wanted)
	} else if entry.origin != wanted {
		return nil, alreadyDefined(name)
	}
	if wanted == tableArray {
		entry.items = append(entry.items, &tomlEntry{depth: entry.depth})
		return entry.items[len(entry.items)-1], nil
	}
	entry.origin = namedByHeader
	return entry, nil
}

func (r *tomlReader) assign(table *tomlEntry, node *unstable.Node) error {
	parent, name, err := r.descend(table, node, impliedByKey)
	if err != nil {
		return err
	} else if parent.members[name] != nil {
		return alreadyDefined(name)
	}
	entry := parent.add(name, finishedValue)
	entry.value, err = r.value(node.Value(), entry.depth)
	return err
}

func (r *tomlReader) value(node *unstable.Node, depth int) (eval.Value, error) {
	switch node.Kind {
	case unstable.Bool:
		return eval.Bool(node.Data[0] == 't'), nil
	case unstable.Integer, unstable.Float:
		return tomlNumber(node)
	case unstable.String:
		if bytes.IndexByte(node.Data, 0) >= 0 {
			return nil, errNul
		}
		return eval.NewString(string(node.Data)), nil
	case unstable.Array:
		var items []eval.Value
		for child := node.Children(); child.Next(); {
			item, err := r.value(child.Node(), depth)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return eval.NewList(items), nil
	case unstable.InlineTable:
		table := &tomlEntry{depth: depth}
		for child := node.Children(); child.Next(); {
			if err := r.assign(table, child.Node()); err != nil {
				return nil, err
			}
		}
		return table.finish(), nil
	}
	return nil, errors.New("dates and times are not supported")
}

// tomlNumber has the decoder check and convert a number, which the parser only delimits.
func tomlNumber(node *unstable.Node) (eval.Value, error) {
	var number struct {
		Integer int64
		Float   float64
	}
	if node.Kind == unstable.Float {
		err := toml.Unmarshal(append([]byte("Float="), node.Data...), &number)
		return eval.Float(number.Float), err
	}
	err := toml.Unmarshal(append([]byte("Integer="), node.Data...), &number)
	return eval.Int(number.Integer), err
}
