package protocol

// maxClaimWait is how far ahead a released record may be and still be claimed. The new owner waits that out.
const maxClaimWait = 2000

// Record is what uniqueness needs of a worker record. Package lease describes
// the fields. It writes each result below at the version of stored, and believes only an acknowledged write.
type Record struct {
	Token string `json:"token,omitzero"`
	Span
	Alive   int64 `json:"alive,omitzero"`
	Repairs int   `json:"repairs,omitzero"`
}

// FreeAt reports whether another node may claim the record at now.
func (r Record) FreeAt(now int64) bool {
	if r.Token == "" {
		return r.Until <= now+maxClaimWait
	}
	return r.Until <= now
}

// Claim starts a reservation where the last one ends. It fails if that one is still in force.
func Claim(stored, wanted Record, now int64) (claim Record, ok bool) {
	claim = wanted
	switch {
	case stored.Token == wanted.Token: // an earlier try, whose reply was lost
		claim.From = max(stored.From, wanted.From)
	case stored.FreeAt(now):
		// Starting after even an owner who used no time lets From put owners in order.
		claim.From = max(stored.Until, stored.From+1, wanted.From)
	default:
		return Record{}, false
	}
	claim.Until = max(stored.Until, wanted.Until, claim.From+1)
	return claim, true
}

// Renew moves the end of own reservation. It fails if the worker ID has a later owner. From shows
// that and Until cannot: a stale read may show an earlier owner's from before its release lowered it.
func Renew(stored, own Record, until, alive int64) (renewed Record, ok bool) {
	if stored.Token != own.Token && stored.From >= own.From {
		return Record{}, false
	}
	renewed = own.writtenOver(stored)
	renewed.Until = max(stored.Until, own.Until, until)
	if renewed.Repairs == own.Repairs {
		renewed.Alive = alive
	}
	return renewed, true
}

// Release frees the worker ID from unusedFrom on. It fails if the record is another's.
func Release(stored, own Record, unusedFrom int64) (released Record, ok bool) {
	if stored.Token != own.Token {
		return Record{}, false
	}
	released = own.writtenOver(stored)
	released.Token, released.Until = "", max(own.From, unusedFrom)
	return released, true
}

// writtenOver counts a repair if stored is older. That is either a stale read,
// and the write will conflict, or lost data. So a repair that lands proves a loss, and the count
// keeps that proof if the reply is lost. Such a record must not pass for a sign of life.
func (r Record) writtenOver(stored Record) Record {
	if stored.Token != r.Token || stored.Until < r.Until || stored.Repairs > r.Repairs {
		r.Repairs, r.Alive = r.Repairs+1, 0
	}
	return r
}

// Mend repairs a record from a journal, which may be stale or a copy. So it
// only raises, and fails unless stored is older or is an earlier try of this repair.
func Mend(stored, known Record) (mended Record, ok bool) {
	sameOwner := stored.From == known.From && stored.Token == known.Token
	lostRelease := stored.From == known.From && stored.Token != "" && known.Token == ""
	if stored.From < known.From || lostRelease || sameOwner && (stored.Until < known.Until || stored.Repairs > known.Repairs) {
		known.Until, known.Alive, known.Repairs = max(known.Until, stored.Until), 0, max(known.Repairs+1, stored.Repairs)
		return known, true
	}
	return Record{}, false
}

// Pool is a cluster's range of worker IDs, and the time of its last change.
type Pool struct {
	Range
	ResizedAt int64 `json:"resizedAt,omitzero"`
}

// Follow judges the stored pool by the one that a node knows: Done, Older or Different.
func Follow(stored, known Pool) Outcome {
	switch {
	case stored.ResizedAt < known.ResizedAt:
		return Older
	case stored.ResizedAt == known.ResizedAt && stored.Range != known.Range:
		return Different
	default:
		return Done
	}
}
