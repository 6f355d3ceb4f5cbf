package main

import (
	"errors"
	"testing"
)

func TestVerdict(t *testing.T) {
	for _, test := range []struct {
		target     target
		ours, peer float64
		err        error
		want       string
	}{
		{target: faster(2), ours: 1, peer: 2, want: "2"},
		{target: faster(2), ours: 1, peer: 1.9, want: "1.9 **miss**"},
		{target: within(1.2), ours: 1, peer: 2, want: "0.5"},
		{target: within(1.2), ours: 3, peer: 2, want: "1.5 **miss**"},
		{ours: 4, peer: 1, want: "0.25"},
		{target: faster(10), ours: 1, want: "no peer"},
		{target: faster(2), ours: 1, peer: 9, err: errors.New("wrong output"), want: "**failed**"},
	} {
		r := result{comparison{target: test.target}, test.ours, test.peer, test.err}
		if got := r.verdict(); got != test.want {
			t.Errorf("%v against %v with the target %v: got %q, want %q", test.ours, test.peer, test.target, got, test.want)
		}
	}
}

func TestMedian(t *testing.T) {
	for want, figures := range map[float64][]float64{0: nil, 7: {7}, 2: {9, 1, 2}, 2.5: {3, 100, 1, 2}} {
		if got := median(figures); got != want {
			t.Errorf("median(%v) = %v, want %v", figures, got, want)
		}
	}
}
