package main

import (
	"context"
	"database/sql"

	_ "github.com/go-sql-driver/mysql" // registers the driver

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/segment"
	sqlstore "github.com/sfnode/sfnode/store/sql"
	"github.com/sfnode/sfnode/store/zk"
)

// measureStrict sets strict mode beside a ticket server, which makes one write for each ID.
func measureStrict(ctx context.Context, l *lab) ([]row, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	onZooKeeper, err := l.strictOnZooKeeper(ctx, zkAddrs)
	if err != nil {
		return nil, err
	}
	onMySQL, err := l.strictOnMySQL(ctx, zkAddrs)
	return append(onZooKeeper, onMySQL...), err
}

func (l *lab) strictOnZooKeeper(ctx context.Context, zkAddrs []string) ([]row, error) {
	if _, err := l.join(ctx, zkAddrs); err != nil {
		return nil, err
	}
	store, err := zk.OpenCounters(zkAddrs, "default", zk.Config{})
	if err != nil {
		return nil, err
	}
	l.hold(store.Close)
	strict, err := l.strict(ctx, store, "orders")
	if err != nil {
		return nil, err
	}
	if err := store.Create(ctx, "tickets", 1, 1); err != nil {
		return nil, err
	}
	update := repeat(func() error { _, err := store.Advance(ctx, "tickets", 1); return err })
	results, err := interleave(ctx, l.rounds, l.saturate(callers, update), strict)
	if err != nil {
		return nil, err
	}
	return []row{{"Strict segment on ZooKeeper, 64 callers: IDs", "one conditional write for each ID", perSecond, results[1][rate], results[0][rate], atLeast(15)}}, nil
}

func (l *lab) strictOnMySQL(ctx context.Context, zkAddrs []string) ([]row, error) {
	server, err := testbed.StartMySQL(ctx, testbed.ServerConfig{})
	if err != nil {
		return nil, err
	}
	l.hold(server.Close)
	db, err := sql.Open("mysql", "sfnode@tcp("+server.Addr()+")/sfnode?interpolateParams=true")
	if err != nil {
		return nil, err
	}
	l.hold(db.Close)
	db.SetMaxIdleConns(callers)
	store, err := sqlstore.NewCounters(db, sqlstore.MySQL)
	if err != nil {
		return nil, err
	}
	witness, err := coordinator.Open(zkAddrs, coordinator.Config{})
	if err != nil {
		return nil, err
	}
	l.hold(witness.Close)
	alone, err := l.strict(ctx, store, "alone")
	if err != nil {
		return nil, err
	}
	witnessed, err := l.strict(ctx, store, "witnessed", segment.WithWitness(witness, "default"))
	if err != nil {
		return nil, err
	}

	if err := store.Create(ctx, "tickets", 1, 1); err != nil {
		return nil, err
	}
	update := repeat(func() error {
		_, err := db.ExecContext(ctx, "UPDATE leaf_alloc SET max_id = LAST_INSERT_ID(max_id + 1) WHERE biz_tag = 'tickets'")
		return err
	})
	results, err := interleave(ctx, l.rounds, l.saturate(callers, update), alone, witnessed)
	if err != nil {
		return nil, err
	}
	const beside = "one UPDATE for each ID"
	return []row{
		{"Strict segment on MySQL, 64 callers: IDs", beside, perSecond, results[1][rate], results[0][rate], atLeast(15).headline()},
		{"Strict segment on MySQL with a witness, 64 callers: IDs", beside, perSecond, results[2][rate], results[0][rate], target{}},
	}, nil
}

// strict makes a counter, and the trial in which all callers draw from it.
func (l *lab) strict(ctx context.Context, store segment.Store, name string, options ...segment.Option) (trial, error) {
	source, err := segment.New([]segment.Store{store}, append(options, segment.WithStrict())...)
	if err != nil {
		return nil, err
	}
	l.hold(source.Close)
	if err := source.Create(ctx, name, 1, 1); err != nil {
		return nil, err
	}
	counter, err := source.Counter(ctx, name)
	return l.saturate(callers, repeat(func() error { _, err := counter.Next(ctx); return err })), err
}

// repeat is the loop of a subject that waits for a server, beside which an indirect call is nothing.
func repeat(takeOne func() error) loop {
	return func(stop *stopSignal) (ids int, err error) {
		for ; err == nil && !stop.Load(); ids++ {
			err = takeOne()
		}
		return ids, err
	}
}
