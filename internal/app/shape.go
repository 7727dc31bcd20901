package app

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A Shape stands for all of a call but its places, so it stays the same when the call moves.
type Shape [2]uint64

func (c *Call) shape() Shape {
	data := make([]byte, 0, 512)
	add := func(texts ...string) {
		for _, text := range texts {
			data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
		}
	}
	for _, flag := range []bool{c.Returns, c.MoreColumns, c.Select != nil, c.SQL != nil} {
		if data = append(data, 0); flag {
			data[len(data)-1] = 1
		}
	}
	data = append(data, byte(c.Kind), byte(len(c.Clients)))
	add(c.Object.Schema, c.Object.Name, c.Operation, c.Bucket)
	for _, client := range c.Clients {
		data = append(data, byte(client.Role))
		add(client.Key)
	}
	for _, text := range []*Text{c.Select, c.SQL} {
		if text != nil {
			add(text.Value)
		}
	}
	for _, texts := range [][]Text{c.Filters, c.Conditions, c.Columns} {
		data = binary.AppendUvarint(data, uint64(len(texts)))
		for _, text := range texts {
			add(text.Value)
		}
	}
	sum := sha256.Sum256(data)
	return Shape{binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])}
}

// Compare orders shapes.
func (s Shape) Compare(other Shape) int { return slices.Compare(s[:], other[:]) }

func shapesOf(calls []*Call) []Shape {
	shapes := make([]Shape, len(calls))
	for i, call := range calls {
		shapes[i] = call.shape()
	}
	return shapes
}
