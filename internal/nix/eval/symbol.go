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

// symbolTable only grows, and its pages never move, so names are read without the lock.
type symbolTable struct {
	mutex sync.Mutex
	pages atomic.Pointer[[]*[symbolsPerPage]String]
	count int
	// slots is a hash table with linear probing. Unlike a map it holds no pointer for the collector
	// to follow, and grows without hashing the names again.
	slots []symbolSlot
	seed  maphash.Seed
}

type symbolSlot struct {
	hash   uint32 // 0 if the slot is free
	symbol Symbol
}

var symbols = newSymbolTable()

func newSymbolTable() *symbolTable {
	table := &symbolTable{slots: make([]symbolSlot, 4*symbolsPerPage), seed: maphash.MakeSeed()}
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
	symbols.mutex.Lock()
	symbol := symbols.intern(name, hash)
	symbols.mutex.Unlock()
	return symbol
}

func (t *symbolTable) intern(name string, hash uint32) Symbol {
	mask := uint32(len(t.slots) - 1)
	i := hash & mask
	for ; t.slots[i].hash != 0; i = (i + 1) & mask {
		if slot := t.slots[i]; slot.hash == hash && slot.symbol.String() == name {
			return slot.symbol
		}
	}
	symbol := Symbol(t.count)
	if symbol%symbolsPerPage == 0 {
		t.pages.Store(new(append(*t.pages.Load(), new([symbolsPerPage]String))))
	}
	symbol.Value().text = strings.Clone(name)
	t.slots[i] = symbolSlot{hash, symbol}
	if t.count++; 3*t.count > 2*len(t.slots) {
		t.grow()
	}
	return symbol
}

func (t *symbolTable) grow() {
	slots := make([]symbolSlot, 2*len(t.slots))
	mask := uint32(len(slots) - 1)
	for _, slot := range t.slots {
		if slot.hash == 0 {
			continue
		}
		i := slot.hash & mask
		for slots[i].hash != 0 {
			i = (i + 1) & mask
		}
		slots[i] = slot
	}
	t.slots = slots
}

// Value is the name as a Nix string. It allocates nothing.
func (s Symbol) Value() *String {
	return &(*symbols.pages.Load())[s/symbolsPerPage][s%symbolsPerPage]
}

func (s Symbol) String() string { return s.Value().text }
