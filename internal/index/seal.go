package index

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// version goes into every key, so that another version's records are not found
// and get rebuilt. Raise it whenever a stream's bytes or checkpoints change, or
// what a scan finds.
const version = "pgarchfs index 3"

// A Key is a secret that names or encrypts a record.
type Key [sha256.Size]byte

// Derive returns a key that depends on k and on all of parts.
func (k Key) Derive(parts ...[]byte) Key {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(version))
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(part))))
		mac.Write(part)
	}
	return Key(mac.Sum(nil))
}

// A sealer compresses and encrypts. The label of a piece is authenticated
// with it, so that no piece can pass for another.
type sealer struct{ aead cipher.AEAD }

func newSealer(k Key) sealer {
	return sealer{must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(k[:]))))}
}

func (s sealer) seal(label int64, plain []byte) []byte {
	packed := s2.Encode(nil, plain)
	return s.aead.Seal(packed[:0], nil, packed, binary.AppendVarint(nil, label))
}

func (s sealer) open(label int64, sealed []byte) ([]byte, error) {
	packed, err := s.aead.Open(sealed[:0], nil, sealed, binary.AppendVarint(nil, label))
	if err != nil {
		return nil, err
	}
	return s2.Decode(nil, packed)
}

// must is for constructors that fail only on a wrong key size.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
