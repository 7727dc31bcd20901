package cache

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/rlsvet/rlsvet/internal/codec"
)

// PerFile returns what compute makes of one version of a file, which digest
// stands for. The values of a kind share one cache file, since opening
// thousands would take longer than computing them. A value holds no pointer twice.
func PerFile[T any](c *Cache, kind, path, digest string, compute func() (T, error)) (value T, err error) {
	if c == nil {
		return compute()
	}
	if c.disk == nil {
		return heldPerFile(c, Slot{kind, path, true}, digest, compute)
	}
	p, key := c.pack(kind), KeyOf(kind, path, digest)
	if data, found := p.read(key); found && data == nil {
		return value, nil
	} else if found {
		if value, err = codec.Decode[T](data); err == nil {
			return value, nil
		}
	}
	start := time.Now()
	if value, err = compute(); err != nil || c.spoiled.Load() {
		return value, err
	}
	if reflect.ValueOf(&value).Elem().IsZero() {
		p.add(key, path, nil, time.Since(start))
	} else if data, err := codec.EncodeTree(value); err == nil {
		p.add(key, path, key.seal(data), time.Since(start))
	}
	return value, nil
}

// A pack's file has the number of rows and their checksum, then the rows in
// order of id, then the sealed values. A zero value has no bytes.
type pack struct {
	disk *folder
	name string
	file *os.File
	size int64
	rows []byte
	// whole is the file, if it is so small that one read costs less than a read for each value.
	whole []byte

	mu    sync.Mutex
	added map[id]row
	spent time.Duration // on computing what was added
}

type row struct {
	id id
	// path is a checksum. A pack keeps two versions of a file, HEAD's and a
	// later one, and age tells the older.
	path, age, offset, length uint32
	sealed                    []byte // only of a row that is not in the file yet
}

const (
	headerSize = 8
	rowSize    = len(id{}) + 16
	smallPack  = 1 << 20
)

var order = binary.LittleEndian

func (c *Cache) pack(kind string) *pack {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.packs[kind] == nil {
		p := &pack{disk: c.disk, name: c.disk.path(c.disk.root.With(kind)), added: map[id]row{}}
		if p.file, p.size = c.disk.open(p.name); p.file != nil {
			p.loadRows()
		}
		c.packs[kind] = p
	}
	return c.packs[kind]
}

func (p *pack) loadRows() {
	if p.size <= smallPack {
		if whole, ok := p.bytesAt(0, p.size); ok {
			p.whole = whole
		}
	}
	header, ok := p.bytesAt(0, headerSize)
	if !ok {
		return
	}
	rows, ok := p.bytesAt(headerSize, int64(order.Uint32(header))*int64(rowSize))
	if ok && crc32.ChecksumIEEE(rows) == order.Uint32(header[4:]) {
		p.rows = rows
	}
}

func (p *pack) bytesAt(offset, length int64) ([]byte, bool) {
	if offset+length > p.size {
		return nil, false
	}
	if p.whole != nil {
		return slices.Clone(p.whole[offset:][:length]), true
	}
	data := make([]byte, length)
	_, err := p.file.ReadAt(data, offset)
	return data, err == nil
}

func (p *pack) row(i int) row {
	data := p.rows[i*rowSize:]
	n := data[len(id{}):]
	return row{id: id(data), path: order.Uint32(n), age: order.Uint32(n[4:]), offset: order.Uint32(n[8:]), length: order.Uint32(n[12:])}
}

func (p *pack) find(wanted id) (row, bool) {
	p.mu.Lock()
	r, found := p.added[wanted]
	p.mu.Unlock()
	if found {
		return r, true
	}
	i, found := sort.Find(len(p.rows)/rowSize, func(i int) int { return bytes.Compare(wanted[:], p.rows[i*rowSize:][:len(wanted)]) })
	if found {
		r = p.row(i)
	}
	return r, found
}

func (p *pack) read(key Key) ([]byte, bool) {
	r, found := p.find(key.id())
	if !found || r.length == 0 {
		return nil, found
	}
	sealed, ok := slices.Clone(r.sealed), true
	if sealed == nil {
		sealed, ok = p.bytesAt(int64(r.offset), int64(r.length))
	}
	if !ok {
		return nil, false
	}
	return key.open(sealed)
}

func (p *pack) add(key Key, path string, sealed []byte, spent time.Duration) {
	r := row{id: key.id(), path: crc32.ChecksumIEEE([]byte(path)), length: uint32(len(sealed)), sealed: sealed}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.added[r.id] = r
	p.spent += spent
}

// save rewrites the file once that takes less time than computing the new
// values again would, at about 3 ns a byte.
func (p *pack) save() {
	defer p.file.Close()
	if len(p.added) > 0 && p.spent >= time.Duration(3*p.size) {
		p.disk.replace(p.name, p.writeTo)
	}
}

func (p *pack) keptRows() []row {
	var rows []row
	for _, r := range p.added {
		rows = append(rows, r)
	}
	replaced := map[uint32]bool{}
	for _, r := range rows {
		replaced[r.path] = true
	}
	for i := range len(p.rows) / rowSize {
		r := p.row(i)
		if replaced[r.path] {
			r.age++
		}
		if _, repaired := p.added[r.id]; r.age < 2 && !repaired && int64(r.offset)+int64(r.length) <= p.size {
			rows = append(rows, r)
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return bytes.Compare(a.id[:], b.id[:]) })
	return rows
}

func (p *pack) writeTo(out io.Writer) error {
	rows := p.keptRows()
	table, offset := make([]byte, 0, len(rows)*rowSize), uint32(headerSize+len(rows)*rowSize)
	for _, r := range rows {
		table = append(table, r.id[:]...)
		for _, n := range []uint32{r.path, r.age, offset, r.length} {
			table = order.AppendUint32(table, n)
		}
		offset += r.length
	}
	// A failed write fails every later one, and Flush.
	w := bufio.NewWriterSize(out, 256<<10)
	_, _ = w.Write(order.AppendUint32(order.AppendUint32(nil, uint32(len(rows))), crc32.ChecksumIEEE(table)))
	_, _ = w.Write(table)
	for _, r := range rows {
		if r.sealed == nil && r.length > 0 {
			r.sealed, _ = p.bytesAt(int64(r.offset), int64(r.length)) // what is not read fails to decrypt
		}
		_, _ = w.Write(r.sealed)
	}
	return w.Flush()
}
