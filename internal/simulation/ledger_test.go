package simulation

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	workersPrefix = clusterName + "/workers/"
	namesPrefix   = clusterName + "/nodes/"
)

// record is a cluster, worker or name record, read without the code under test.
type record struct {
	Token, Name                       string
	Worker                            int
	From, Until, Timestamp, NotBefore int64
	Alive, ResizedAt                  int64
	Repairs                           int
	Workers                           cluster.Range
}

func parse(value []byte) (r record) {
	if value != nil {
		if err := json.Unmarshal(value, &r); err != nil {
			panic(err)
		}
	}
	return r
}

// write is one Swap. Its worker is -1 unless it is of a worker record.
type write struct {
	record
	key    string
	worker int
	author *process
	// sentMilli is the latest that the author can have believed it to be.
	sentMilli int64
	// readAt is when the author read the version that it writes at.
	readAt time.Duration
}

// call is one Next or Fill.
type call struct {
	ids        []snowflake.ID
	err        error
	beganMilli int64
	// floor is the highest ID that the node had returned when the call began.
	floor      snowflake.ID
	afterClose bool
	// reachedMilli and stepsBack are the node's and the host's when the call began.
	reachedMilli int64
	stepsBack    int
}

// ledger is what the checker knows of a process, from its calls and its traffic with the store.
type ledger struct {
	// reservations holds the last acknowledged write of each claim.
	reservations []write
	// usable is the last of them that the node has moved on from. A lapsed node checks the store before it uses one.
	usable   write
	lastRead time.Duration
	// next is a claim that the node may move to.
	next write
	// wroteLast is set from a write of a worker record until the node has read the cluster's record.
	wroteLast bool
	// knownResize is the latest cluster record that the node has read, from its first claim on.
	knownResize record
	// strayToken is that of a claim which the node has found to have begun outside the range after a resize.
	strayToken string
	// readStray is set if its last read of the cluster showed that.
	readStray bool
	// storeOffsetMilli is the most that the store's clock has been ahead of the node's monotonic one.
	storeOffsetMilli int64
	// recordedMilli is the time under the node's name when it started.
	recordedMilli int64
	// markedMilli is the name's last sign of life, at markedKey, when the node started.
	markedMilli int64
	markedKey   string
	mayReadMark bool
	// mustRespectMilli is the later of the two, unless a stale read or a later write hid that.
	mustRespectMilli int64

	highestID     snowflake.ID
	highestMilli  int64
	lastWorker    int
	callsInFlight []*call
	// reachedMilli is the latest ID time at which a call has begun.
	reachedMilli int64
	// usedTicks is the first tick that may have IDs left.
	usedTicks int64

	refusing, renewedSinceHealing, issuedSinceHealing bool
}

func (p *process) nameKey() string { return namesPrefix + p.host.name }

// reservation is empty if a faulty node has started without one.
func (p *process) reservation() write {
	if len(p.reservations) == 0 {
		return write{}
	}
	return p.reservations[len(p.reservations)-1]
}

// dispossessed reports whether the store does not show p's claim.
func (p *process) dispossessed() bool {
	held := p.reservation()
	return p.stored(held.key).Token != held.Token
}

// mayHaveLapsed reports whether held is near its end by any clock that p has seen.
func (p *process) mayHaveLapsed(held write) bool {
	return max(p.latestMilli(), p.host.elapsed(p.now()).Milliseconds()+p.storeOffsetMilli)+p.lapseMargin().Milliseconds() >= held.Until
}

// setBackDuring reports whether ID time may have gone back while c was under way.
func (p *process) setBackDuring(c call) bool {
	return p.host.refusesRollback && c.stepsBack != p.host.stepsBack
}

func (w *world) lostDataSince(moment time.Duration) bool {
	return w.lossCount > 0 && w.lastLoss >= moment
}

// noteClaim marks the earlier claims of a worker ID, even those that the store has lost or not yet acknowledged.
func (w *world) noteClaim(stored write) {
	if stored.worker < 0 {
		return
	}
	known := false
	for _, claim := range w.claims[stored.worker] {
		if claim.Token == stored.Token {
			known = true
		} else if claim.From <= stored.From {
			w.displaced[claim.Token] = true
		}
	}
	if !known && stored.Token != "" {
		w.claims[stored.worker] = append(w.claims[stored.worker], stored)
	}
}

func (p *process) noteStart() {
	name := p.stored(p.nameKey())
	p.recordedMilli, p.markedKey = name.Timestamp, workersPrefix+strconv.Itoa(name.Worker)
	if held := p.stored(p.markedKey); name.Timestamp != 0 && held.Name == p.host.name {
		p.markedMilli = held.Alive
	}
	p.mustRespectMilli = p.recordedMilli
}

// noteRead holds a node that was served an old name record to that record only.
func (p *process) noteRead(key string, value []byte, stale bool) {
	p.lastRead = p.now()
	if len(p.reservations) > 0 || !strings.HasPrefix(key, clusterName) { // the contract suite has keys of its own
		return
	}
	switch read := parse(value); {
	case key == p.nameKey():
		p.mustRespectMilli, p.mayReadMark = p.recordedMilli, true
		if stale || p.lostDataSince(p.born) {
			p.mustRespectMilli = min(p.recordedMilli, read.Timestamp)
		}
		if read.Timestamp == 0 || workersPrefix+strconv.Itoa(read.Worker) != p.markedKey {
			p.mayReadMark = false
		}
	case p.mayReadMark && key == p.markedKey && read.Name == p.host.name:
		p.mustRespectMilli = max(p.mustRespectMilli, min(p.markedMilli, read.Alive))
		fallthrough
	default:
		p.mayReadMark = false
	}
}

func (p *process) noteSent(key string, value []byte) write {
	sent := write{key: key, worker: -1, author: p, sentMilli: p.latestMilli(), readAt: p.lastRead}
	if key != clusterName && !strings.HasPrefix(key, clusterName+"/") {
		return sent
	}
	sent.record = parse(value)
	if worker, err := strconv.Atoi(strings.TrimPrefix(key, workersPrefix)); err == nil {
		sent.worker = worker
		p.checkRelease(sent)
		if p.readStray && sent.Token == p.strayToken {
			p.violate("G8", "%v renews worker ID %d, which it claimed after a resize had given it up", p, worker)
		}
		if behind := p.mustRespectMilli - sent.sentMilli; behind > restartWait.Milliseconds() && !p.mends(sent) {
			p.violate("G3", "%v claims a worker ID %d ms behind its recorded time", p, behind)
		}
	}
	return sent
}

func (p *process) noteAcknowledged(acknowledged write) {
	p.heardOfMending = p.heardOfMending || p.mends(acknowledged)
	if acknowledged.worker < 0 || acknowledged.Token == "" || p.mends(acknowledged) {
		return
	}
	p.wroteLast = true
	// Only a claim that is made in order to move bears no mark of life.
	if acknowledged.Alive == 0 && !slices.ContainsFunc(p.reservations, func(r write) bool { return r.Token == acknowledged.Token }) {
		p.next = acknowledged
		return
	}
	p.renewedSinceHealing = p.healed
	if p.stored(acknowledged.key).Token == acknowledged.Token {
		delete(p.displaced, acknowledged.Token) // the store has forgotten the successor
	}
	if last := len(p.reservations) - 1; last >= 0 && p.reservations[last].Token == acknowledged.Token {
		acknowledged.Until = max(acknowledged.Until, p.reservations[last].Until)
		p.reservations = p.reservations[:last]
	} else {
		p.next = write{}
	}
	p.reservations = append(p.reservations, acknowledged)
}

// noteUsed reports whether the ID is the last of its tick.
func (p *process) noteUsed(id snowflake.Parts) (last bool) {
	tick := p.tick(id.Time.UnixMilli())
	// A node that has moved to another worker ID goes on in a later tick.
	if last = id.Sequence == 1<<p.layout.SequenceBits-1; last || id.Worker != p.reservation().worker {
		tick++
	}
	p.usedTicks = max(p.usedTicks, tick)
	return last
}

// noteFills looks into the slices of the Fill calls under way, since one that
// fails wipes out the IDs that it has used up.
func (p *process) noteFills() {
	for _, c := range p.callsInFlight {
		if len(c.ids) == 1 {
			continue // a Next, whose result is written outside the lock
		}
		if highest := slices.Max(c.ids); highest > 0 {
			if parts, err := p.layout.Decode(highest); err == nil {
				p.noteUsed(parts)
			}
		}
	}
}
