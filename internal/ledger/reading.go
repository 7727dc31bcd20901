package ledger

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sort"
)

// A Reading gathers what one job reads. A nil *Reading notes nothing.
type Reading struct{ noted map[note]bool }

type note struct {
	topic
	part string
}

// Note records that the job depends on a part of an answer, or on there being
// no such part. A job whose result has spans in a file notes its part "".
func (r *Reading) Note(question int, subject, part string) {
	if r != nil {
		r.noted[note{topic{question, subject}, part}] = true
	}
}

// A mark is a hash of a note. Two notes that share one only cause a needless rerun.
type mark uint32

func (n note) mark() mark {
	sum := crc32.Update(uint32(n.question), crc32.IEEETable, []byte(n.subject+"\x00"+n.part))
	return mark(sum)
}

// marks are sorted, and packed so that loading them costs nothing.
type marks string

const markSize = 4

func (r *Reading) marks() marks {
	all := make([]mark, 0, len(r.noted))
	for n := range r.noted {
		all = append(all, n.mark())
	}
	slices.Sort(all)
	packed := make([]byte, 0, len(all)*markSize)
	for _, m := range all {
		packed = binary.BigEndian.AppendUint32(packed, uint32(m))
	}
	return marks(packed)
}

func (ms marks) at(i int) mark {
	return mark(binary.BigEndian.Uint32([]byte(ms[i*markSize:][:markSize])))
}

func (ms marks) has(wanted mark) bool {
	count := len(ms) / markSize
	i := sort.Search(count, func(i int) bool { return ms.at(i) >= wanted })
	return i < count && ms.at(i) == wanted
}

func (ms marks) hasAny(wanted map[mark]bool) bool {
	for i := 0; i < len(ms)/markSize && len(wanted) > 0; i++ {
		if wanted[ms.at(i)] {
			return true
		}
	}
	return false
}
