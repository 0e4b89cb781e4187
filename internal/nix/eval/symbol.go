package eval

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Symbol is an interned attribute name. Its numeric order is arbitrary and must never show.
type Symbol uint32

const symbolsPerPage = 1024

// symbolTable only grows, and its pages never move, so names are read without the lock.
type symbolTable struct {
	mutex  sync.Mutex
	byName map[string]Symbol
	pages  atomic.Pointer[[]*[symbolsPerPage]String]
}

var symbols = newSymbolTable()

func newSymbolTable() *symbolTable {
	table := &symbolTable{byName: make(map[string]Symbol, symbolsPerPage)}
	table.pages.Store(new([]*[symbolsPerPage]String))
	return table
}

var (
	symFunctor   = Intern("__functor")
	symToString  = Intern("__toString")
	symOutPath   = Intern("outPath")
	symType      = Intern("type")
	symOverrides = Intern("__overrides")
)

// Intern gives the symbol for a name. It is safe for concurrent use.
func Intern(name string) Symbol {
	symbols.mutex.Lock()
	symbol, ok := symbols.byName[name]
	if !ok {
		symbol = symbols.add(strings.Clone(name))
	}
	symbols.mutex.Unlock()
	return symbol
}

func (t *symbolTable) add(name string) Symbol {
	symbol := Symbol(len(t.byName))
	if symbol%symbolsPerPage == 0 {
		t.pages.Store(new(append(*t.pages.Load(), new([symbolsPerPage]String))))
	}
	symbol.Value().text = name
	t.byName[name] = symbol
	return symbol
}

// Value is the name as a Nix string. It allocates nothing.
func (s Symbol) Value() *String {
	return &(*symbols.pages.Load())[s/symbolsPerPage][s%symbolsPerPage]
}

func (s Symbol) String() string { return s.Value().text }
