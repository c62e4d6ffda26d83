package sequencezk

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/zkpath"
)

const (
	// markName is the child in which a sequence keeps its mark. The sequence's own
	// data may belong to another program.
	markName   = "/" + zkpath.SequenceMark
	markFormat = 1
)

// mark is a sequence's notice.
type mark struct {
	Format int `json:"format"`
	counter.Notice
}

var errEphemeral = errors.New("an ephemeral znode, and a sequence needs a persistent one")

// sighting is a sequence as one read found it.
type sighting struct {
	counter.Stored
	// markStat is nil if there is no mark.
	markStat *zk.Stat
	// session made the read. The server of another may have other data at the same version.
	session *zk.Conn
}

// sight reads a sequence, once the server has caught up with its leader.
func sight(conn *zk.Conn, fullPath string) (sighting, error) {
	if err := catchUp(conn, fullPath); err != nil {
		return sighting{}, err
	}
	return readSequence(conn, fullPath)
}

// readSequence reads the mark first, so that the counter is no older than the raise in it.
func readSequence(conn *zk.Conn, fullPath string) (sighting, error) {
	var m mark
	data, markStat, err := conn.Get(fullPath + markName)
	switch {
	case errors.Is(err, zk.ErrNoNode):
		markStat = nil
	case err != nil:
		return sighting{}, err
	case json.Unmarshal(data, &m) != nil || m.Format != markFormat:
		return sighting{}, fmt.Errorf("%w: %s is damaged, or a newer release wrote it; upgrade sfnode, or delete that znode", ErrRefused, fullPath+markName)
	}
	exists, stat, err := conn.Exists(fullPath)
	switch {
	case err != nil:
		return sighting{}, err
	case !exists:
		return sighting{}, notFound(fullPath)
	case stat.EphemeralOwner != 0:
		return sighting{}, fmt.Errorf("%w: %s is %w", ErrRefused, fullPath, errEphemeral)
	}
	// A wiped ensemble can hand out the same zxid again, but hardly in the same millisecond.
	born := stat.Ctime<<12 | stat.Czxid&0xfff
	return sighting{Stored: counter.Stored{Next: nextSuffix(stat), Notice: m.Notice, Born: born}, markStat: markStat, session: conn}, nil
}

func encodeMark(notice counter.Notice) []byte {
	data, _ := json.Marshal(mark{Format: markFormat, Notice: notice}) // numbers cannot fail
	return data
}

// post stores notice if the mark is still as this session saw it. Either way it returns the sequence as it then is.
func (c *Client) post(conn *zk.Conn, fullPath string, seen sighting, notice counter.Notice) (_ sighting, err error) {
	switch {
	case seen.session != conn:
	case seen.markStat != nil:
		err = c.zk.SetAt(conn, fullPath+markName, encodeMark(notice), seen.markStat.Version)
	default:
		err = c.zk.Create(conn, fullPath+markName, encodeMark(notice))
	}
	if err != nil && !errors.Is(err, zk.ErrBadVersion) && !errors.Is(err, zk.ErrNodeExists) && !errors.Is(err, zk.ErrNoNode) {
		return sighting{}, err
	}
	return readSequence(conn, fullPath)
}
