package codec_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/codec"
)

type node struct {
	text   string
	number int32
	ratio  float64
	flags  [2]bool
	bytes  []byte
	kids   []*node
	named  map[string][]int
	set    map[uint16]struct{}
	err    error
	memo   func() `codec:"-"`
}

func randomNode(r *rand.Rand, depth int) *node {
	if depth == 0 || r.IntN(5) == 0 {
		return nil
	}
	n := &node{text: strings.Repeat("é", r.IntN(3)*70), number: r.Int32() - 1<<30, ratio: r.Float64(), flags: [2]bool{r.IntN(2) == 0, true}}
	if r.IntN(2) == 0 {
		n.kids, n.named, n.set = []*node{}, map[string][]int{"": nil, "a": {}, n.text: {-1, r.Int()}}, map[uint16]struct{}{7: {}}
	}
	n.bytes = [][]byte{nil, {}, {0, 200, 255}}[r.IntN(3)]
	for range r.IntN(4) {
		n.kids = append(n.kids, randomNode(r, depth-1))
	}
	return n
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want := randomNode(r, 6)
		for _, encode := range []func(*node) ([]byte, error){codec.Encode[*node], codec.EncodeTree[*node]} {
			data, err := encode(want)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := codec.Decode[*node](data); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
			if _, err := codec.Decode[*node](data[:r.IntN(len(data))]); err == nil {
				t.Fatal("data that was cut short decoded")
			}
		}
	}
}

func TestSharingAndCycles(t *testing.T) {
	leaf := &node{kids: []*node{nil}}
	root := &node{memo: func() {}}
	root.kids = []*node{leaf, leaf, root}
	data, _ := codec.Encode(root)
	got, err := codec.Decode[*node](data)
	if err != nil || got.kids[0] != got.kids[1] || got.kids[2] != got || got.memo != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.kids = append(got.kids, got); got.kids[0].kids[0] != nil {
		t.Error("appending to one slice changed the next")
	}
}

func TestRefusesAnInterface(t *testing.T) {
	_, notANode := codec.Decode[node](nil)
	if _, err := codec.Encode(node{err: notANode}); err == nil {
		t.Error("a value was dropped in silence")
	}
}

// FuzzDecode holds that damaged bytes give an error, or a value that is sound enough to encode again.
func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		data, _ := codec.Encode(randomNode(r, 3))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := codec.Decode[*node](data)
		if err != nil {
			return
		}
		encoded, err := codec.Encode(value)
		if err != nil {
			t.Fatal(err)
		}
		again, err := codec.Decode[*node](encoded)
		if err != nil || (again == nil) != (value == nil) {
			t.Fatalf("%+v came back as %+v, %v", value, again, err)
		}
		if value != nil && (again.text != value.text || len(again.kids) != len(value.kids) || !reflect.DeepEqual(again.named, value.named)) {
			t.Errorf("%+v came back as %+v", value, again)
		}
	})
}
