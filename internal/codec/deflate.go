package codec

// deflateSpacing keeps packed checkpoints under 5% of the stored bytes.
const deflateSpacing = 64 * deflateWindow

// A deflateRun drives an inflater through one DEFLATE stream for a job: it
// writes the output, makes checkpoints, and shares the work with scouts.
type deflateRun struct {
	*job
	z       *inflater
	written int          // z.out[written:z.end] is yet to be written
	sum     func([]byte) // sees all output, if not nil
	scouting
}

func (j *job) newDeflateRun() *deflateRun {
	if j.nextMark == 0 {
		// A cache resumes at round offsets, so a checkpoint just short of one wastes least.
		j.nextMark = (j.offset + deflateSpacing*3/2) / deflateSpacing * deflateSpacing
	}
	return &deflateRun{job: j, z: newInflater(j.in, 1)}
}

// inflate decodes a DEFLATE stream from its start, and shows the output to sum.
func (j *job) inflate(sum func([]byte)) error {
	r := j.newDeflateRun()
	r.sum, r.scoutAfter = sum, j.in.offset()+scoutTuning.after
	return r.run()
}

const deflateStateLen = 5 + len(codeLengths{})

// finishInflating decodes the rest of the DEFLATE stream that the job's
// checkpoint lies in, and skips the trailer, which cannot be checked.
func (j *job) finishInflating(trailerLen int64) error {
	s := j.resume
	if len(s) < deflateStateLen || len(s) > deflateStateLen+deflateWindow {
		return errBadCheckpoint
	}
	r := j.newDeflateRun()
	r.z.end = copy(r.z.out[:], s[deflateStateLen:])
	r.written = r.z.end
	if !r.z.enter(deflateBlock{s[0], blockPhase(s[1]), s[2] != 0, le.Uint16(s[3:]), codeLengths(s[5:])}) {
		return errBadCheckpoint
	}
	if err := r.run(); err != nil {
		return err
	}
	return j.in.skip(trailerLen)
}

func (r *deflateRun) run() error {
	z := r.z
	defer z.release()
	defer r.dismissScout()
	for !z.finished() {
		r.markIfDue(r.in.position(), &z.block, maxStep)
		limit := min(z.full(), z.end+int(r.nextMark-r.offset-maxStep))
		var err error
		for z.end < limit && !z.finished() && !r.meetsScout() && err == nil {
			err = z.step(limit)
		}
		if writeErr := r.flush(); writeErr != nil {
			return writeErr
		}
		if err == nil {
			err = r.directScout()
		}
		if err != nil {
			return err
		}
	}
	if z.block.bit > 0 {
		return r.in.skip(1) // the rest of the last byte
	}
	return nil
}

// flush writes the new output.
func (r *deflateRun) flush() error {
	fresh := r.z.out[r.written:r.z.end]
	if r.sum != nil {
		r.sum(fresh)
	}
	err := r.write(fresh)
	r.z.slide()
	r.written = r.z.end
	return err
}

// markIfDue makes a checkpoint if the next chance, so many bytes on, is too late.
func (r *deflateRun) markIfDue(at Position, b *deflateBlock, untilNextChance int) {
	if r.offset+int64(untilNextChance) < r.nextMark {
		return
	}
	if r.nextMark += deflateSpacing; r.mark == nil {
		return
	}
	head := []byte{b.bit, byte(b.phase), 0, byte(b.stored), byte(b.stored >> 8)}
	if b.final {
		head[2] = 1
	}
	r.checkpointAt(at, head, b.lengths[:], r.z.out[:r.z.end])
}
