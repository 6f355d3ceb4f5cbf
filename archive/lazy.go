package archive

import "sync"

// A lazy value is made on first use. Unlike with sync.OnceValues, an error is
// not kept: a read that failed once may work the next time.
type lazy[T any] struct {
	mu    sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.made {
		return l.value, nil
	}
	value, err := create()
	l.value, l.made = value, err == nil
	return value, err
}
