package cache

import (
	"crypto/aes"
	"crypto/cipher"
)

func (k Key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k[:])                // the size is right
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	return aead
}

func (k Key) seal(data []byte) []byte { return k.cipher().Seal(nil, nil, data, nil) }

// open decrypts in place.
func (k Key) open(sealed []byte) ([]byte, bool) {
	data, err := k.cipher().Open(sealed[:0], nil, sealed, nil)
	return data, err == nil
}

// An id names a value without giving its key away.
type id [16]byte

func (k Key) id() id {
	hash := k.With()
	return id(hash[:len(id{})])
}
