package zstdblock

// repeats holds the last three offsets, the latest first (section 3.1.1.5).
type repeats [3]uint32

// initialRepeats are those at the start of a frame.
var initialRepeats = repeats{1, 4, 8}

// A block is decoded before the offsets that it inherits are known, so it
// counts with stand-ins. They are above all real offsets, and far enough apart
// for each sequence of a block to take one off.
const (
	firstStandIn = 1 << 30
	standInGap   = 1 << 20
)

var inherited = repeats{firstStandIn + standInGap - 1, firstStandIn + 2*standInGap - 1, firstStandIn + 3*standInGap - 1}

func (r *repeats) areInherited() bool { return max(r[0], r[1], r[2]) >= firstStandIn }

// resolve gives the real offset for one that may derive from a stand-in for r.
func (r *repeats) resolve(offset uint32) uint32 {
	if offset < firstStandIn {
		return offset
	}
	i := (offset - firstStandIn) / standInGap
	return r[i] - min(r[i], inherited[i]-offset)
}

// use returns the offset that a sequence's offset value stands for. That is 0,
// which no match may have, if the data is corrupt.
func (r *repeats) use(value, literals uint32) uint32 {
	if value <= 3 {
		return r.useAgain(value, literals)
	}
	r[0], r[1], r[2] = value-3, r[0], r[1]
	return r[0]
}

func (r *repeats) useAgain(value, literals uint32) uint32 {
	choice := value - 1
	if literals == 0 {
		choice++
	}
	switch choice {
	case 1:
		*r = repeats{r[1], r[0], r[2]}
	case 2:
		*r = repeats{r[2], r[0], r[1]}
	case 3:
		*r = repeats{r[0] - min(r[0], 1), r[0], r[1]}
	}
	return r[0]
}
