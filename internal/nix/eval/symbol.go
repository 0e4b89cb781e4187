package eval

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
)

// Symbol is an interned attribute name. Its numeric order is arbitrary and must never show.
type Symbol uint32

const symbolsPerPage = 1024

// symbolTable only grows, and its pages never move, so only adding a name takes the lock.
type symbolTable struct {
	mutex sync.Mutex
	pages atomic.Pointer[[]*[symbolsPerPage]String]
	count int
	slots atomic.Pointer[symbolSlots]
	seed  maphash.Seed
}

// symbolSlots is a hash table with linear probing. Unlike a map it holds no pointer for the collector
// to follow, and grows without hashing the names again. A slot has a hash in its upper half and a
// symbol in its lower half, or is 0 if it is free.
type symbolSlots []atomic.Uint64

var symbols = newSymbolTable()

func newSymbolTable() *symbolTable {
	table := &symbolTable{seed: maphash.MakeSeed()}
	table.slots.Store(new(make(symbolSlots, 4*symbolsPerPage)))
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
	hash := max(uint32(maphash.String(symbols.seed, name)), 1)
	if symbol, ok := symbols.slots.Load().find(name, hash); ok {
		return symbol
	}
	return symbols.add(name, hash)
}

// Symbol is Intern for the string's text. The string remembers it.
func (s *String) Symbol() Symbol {
	if known := s.symbol.Load(); known != 0 {
		return Symbol(known - 1)
	}
	symbol := Intern(s.text)
	s.symbol.Store(uint32(symbol) + 1)
	return symbol
}

func (s symbolSlots) find(name string, hash uint32) (Symbol, bool) {
	for i := int(hash); ; i++ {
		slot := s[i&(len(s)-1)].Load()
		if slot == 0 || uint32(slot>>32) == hash && Symbol(slot).String() == name {
			return Symbol(slot), slot != 0
		}
	}
}

func (s symbolSlots) put(slot uint64) {
	i := int(slot >> 32)
	for s[i&(len(s)-1)].Load() != 0 {
		i++
	}
	s[i&(len(s)-1)].Store(slot)
}

func (t *symbolTable) add(name string, hash uint32) Symbol {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	slots := *t.slots.Load()
	if symbol, ok := slots.find(name, hash); ok {
		return symbol
	}
	symbol := Symbol(t.count)
	if symbol%symbolsPerPage == 0 {
		t.pages.Store(new(append(*t.pages.Load(), new([symbolsPerPage]String))))
	}
	symbol.Value().text = strings.Clone(name)
	symbol.Value().symbol.Store(uint32(symbol) + 1)
	slots.put(uint64(hash)<<32 | uint64(symbol))
	if t.count++; 3*t.count > 2*len(slots) {
		larger := make(symbolSlots, 2*len(slots))
		for i := range slots {
			if slot := slots[i].Load(); slot != 0 {
				larger.put(slot)
			}
		}
		t.slots.Store(&larger)
	}
	return symbol
}

// Value is the name as a Nix string. It allocates nothing.
func (s Symbol) Value() *String {
	return &(*symbols.pages.Load())[s/symbolsPerPage][s%symbolsPerPage]
}

func (s Symbol) String() string { return s.Value().text }
