package schema

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"maps"
	"slices"
)

// An archive holds one provider's schema, each type compressed by itself. That makes the largest
// provider small enough to read and verify whole on every run, while only the types in use are
// decoded.
//
// On disk it is a run of length-prefixed fields: the key that it was made for, then a name and a
// body for each entry. A checksum of all that follows.
type archive map[string][]byte

// providerEntry names the provider's own configuration; the others are named by entryName.
const providerEntry = "provider"

func entryName(kind Kind, name string) string { return kind.String() + "." + name }

func newArchive(provider jsonProvider) archive {
	a := archive{}
	// Neither call can fail: the level is valid, and the destination is memory.
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed)
	add := func(name string, raw []byte) {
		var out bytes.Buffer
		compressor.Reset(&out)
		_, _ = compressor.Write(raw)
		_ = compressor.Close()
		a[name] = out.Bytes()
	}
	if provider.Provider == nil {
		provider.Provider = []byte("{}")
	}
	add(providerEntry, provider.Provider)
	byKind := map[Kind]map[string]json.RawMessage{Resource: provider.Resources, Data: provider.Data, Ephemeral: provider.Ephemerals}
	for kind, types := range byKind {
		for name, raw := range types {
			add(entryName(kind, name), raw)
		}
	}
	return a
}

// block decodes an entry, which must exist.
func (a archive) block(name string) (*Block, error) {
	raw, err := io.ReadAll(flate.NewReader(bytes.NewReader(a[name])))
	if err != nil {
		return nil, err
	}
	return decodeType(raw)
}

func (a archive) marshal(key string) []byte {
	var out []byte
	field := func(data []byte) {
		out = append(binary.AppendUvarint(out, uint64(len(data))), data...)
	}
	field([]byte(key))
	for _, name := range slices.Sorted(maps.Keys(a)) {
		field([]byte(name))
		field(a[name])
	}
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out))
}

// unmarshalArchive gives nil unless data is whole and was made for key.
func unmarshalArchive(data []byte, key string) archive {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	var fields [][]byte
	for rest := data[:end]; len(rest) > 0; {
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return nil
		}
		rest = rest[width:]
		fields, rest = append(fields, rest[:size]), rest[size:]
	}
	if len(fields)%2 != 1 || string(fields[0]) != key {
		return nil
	}
	a := make(archive, len(fields)/2)
	for pair := range slices.Chunk(fields[1:], 2) {
		a[string(pair[0])] = pair[1]
	}
	return a
}
