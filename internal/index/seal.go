package index

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// version goes into every key, so that another version's records are not found
// and get rebuilt. Raise it whenever a stream's bytes or checkpoints change, or
// what a scan finds.
const version = "pgarchfs index 2"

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

// Tags for how a piece is compressed.
const (
	withS2 = iota
	withZstd
)

// largePiece is where size starts to matter more than speed. Below it are the
// windows of gzip and lz4, and above it those of zstd.
const largePiece = 128 << 10

func (s sealer) seal(label int64, plain []byte) []byte {
	var packed []byte
	if len(plain) < largePiece {
		packed = append(s2.Encode(nil, plain), withS2)
	} else {
		packer := packers.Get().(*zstd.Encoder)
		defer packers.Put(packer)
		packed = append(packer.EncodeAll(plain, make([]byte, 0, len(plain)/3)), withZstd)
	}
	return s.aead.Seal(packed[:0], nil, packed, binary.AppendVarint(nil, label))
}

func (s sealer) open(label int64, sealed []byte) ([]byte, error) {
	packed, err := s.aead.Open(sealed[:0], nil, sealed, binary.AppendVarint(nil, label))
	if err != nil {
		return nil, err
	}
	packed, tag := packed[:len(packed)-1], packed[len(packed)-1]
	if tag == withS2 {
		return s2.Decode(nil, packed)
	}
	return unpacker().DecodeAll(packed, nil)
}

var (
	packers = sync.Pool{New: func() any {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)))
	}}
	unpacker = sync.OnceValue(func() *zstd.Decoder { return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))) })
)

// must is for constructors that fail only on a wrong key size or option.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
