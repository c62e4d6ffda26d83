package daemon

import (
	"crypto/tls"
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// Plan is a daemon that is put together, and has waited for no store yet.
type Plan struct {
	Stores *backend.Backend
	// Member is nil without Snowflake IDs.
	Member *Membership

	listeners *listeners
	sources   service.Config
}

// Check refuses what [Run] would refuse before it asks a store. The caller closes the Stores, which cannot write.
// It shows the TLS settings of the listeners to onListener, and those of the stores to onStore.
func (c Config) Check(onListener, onStore func(owner string, settings *tls.Config)) (*Plan, error) {
	parts := c.Parts()
	parts.Inspect = onStore
	p, err := c.plan(parts, hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	if p.listeners.close(); p.listeners.tls != nil {
		onListener(c.Network.TLS.Cert, p.listeners.tls)
	}
	return p, nil
}

func (c Config) plan(parts backend.Parts, log hclog.Logger) (p *Plan, err error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	p = new(Plan)
	if p.listeners, err = c.listen(parts, log); err != nil {
		return nil, err
	}
	if p.Stores, err = backend.Open(c.Backend, parts, log); err == nil {
		if err = p.connect(c, log); err == nil {
			return p, nil
		}
		err = errors.Join(err, p.Stores.Close())
	}
	p.listeners.close()
	return nil, err
}

// connect makes the stores the sources of the service.
func (p *Plan) connect(c Config, log hclog.Logger) (err error) {
	p.sources = service.Config{Version: c.Version, Log: log, Leaf: p.Stores.Leaf, BesideLeaf: c.Backend.LeafConfig != "", LeafKeys: c.Network.LeafKeys}
	if p.Stores.Segments != nil {
		p.sources.Segments = p.Stores.Segments
	}
	if p.Stores.Sequences != nil {
		p.sources.Sequences = p.Stores.Sequences
	}
	if p.sources.Numbers, err = c.Numbers.declare(p.Stores.Segments); err != nil || c.NoSnowflake {
		return err
	}
	if p.Member, err = newMembership(c, p.Stores, p.listeners.advertised(), log); err == nil {
		p.sources.Snowflake = &p.Member.source
	}
	return err
}
