package main

import (
	"context"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/sony/sonyflake"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// layoutCap is the most IDs a second that the default layout allows a node.
const layoutCap = 4096 * 1000

func measureCap(ctx context.Context, l *lab) ([]row, error) {
	ours, peer, err := l.snowflakePair(ctx, snowflake.Twitter())
	if err != nil {
		return nil, err
	}
	sony, err := sonyflake.New(sonyflake.Settings{MachineID: func() (uint16, error) { return 1, nil }})
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, crowd := range crowdSizes {
		results, err := interleave(ctx, l.rounds, l.saturate(crowd.goroutines, nodeNext(ours)), l.saturate(crowd.goroutines, bwmarrinNext(peer)),
			l.saturate(crowd.goroutines, sonyflakeNext(sony)), l.saturate(crowd.goroutines, uuidNext))
		if err != nil {
			return nil, err
		}
		next, work := results[0], "Go node at the cap"+crowd.label
		rows = append(rows,
			row{work + ": IDs", "the layout's cap", perSecond, next[rate], constant(layoutCap), atLeast(0.99)},
			row{work + ": CPU", "bwmarrin/snowflake", inCores, next[cores], results[1][cores], atMost(0.25).headlineIf(crowd.goroutines == 1)},
			row{work + ": IDs", "bwmarrin/snowflake", perSecond, next[rate], results[1][rate], target{}},
			row{work + ": IDs", "sonyflake, at its own cap", perSecond, next[rate], results[2][rate], target{}},
			row{work + ": IDs", "UUIDv7, which has no cap", perSecond, next[rate], results[3][rate], target{}},
			row{work + ": CPU", "UUIDv7, which has no cap", inCores, next[cores], results[3][cores], target{}},
		)
	}
	return rows, nil
}

func measureLifted(ctx context.Context, l *lab) ([]row, error) {
	wide := snowflake.Twitter()
	wide.WorkerBits, wide.DatacenterBits, wide.SequenceBits = 1, 0, 21 // 2 billion IDs a second
	ours, peer, err := l.snowflakePair(ctx, wide)
	if err != nil {
		return nil, err
	}
	nextTargets := map[int]target{1: atLeast(1), callers: atLeast(3)}
	var rows []row
	for _, crowd := range crowdSizes {
		results, err := interleave(ctx, l.rounds, l.saturate(crowd.goroutines, nodeNext(ours)),
			l.saturate(crowd.goroutines, bwmarrinNext(peer)), l.saturate(crowd.goroutines, nodeFill(ours)))
		if err != nil {
			return nil, err
		}
		rows = append(rows,
			row{"Go node, cap lifted" + crowd.label + ": IDs", "bwmarrin/snowflake", perSecond, results[0][rate], results[1][rate], nextTargets[crowd.goroutines]},
			row{"Go node, `Fill` of 1000, cap lifted" + crowd.label + ": IDs", "bwmarrin/snowflake", perSecond, results[2][rate], results[1][rate], atLeast(40)},
		)
	}
	return rows, nil
}

// snowflakePair returns a node on ZooKeeper and a bwmarrin node with fields of the same widths.
func (l *lab) snowflakePair(ctx context.Context, layout snowflake.Layout) (*node.Node, *bwmarrin.Node, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, nil, err
	}
	ours, err := l.join(ctx, zkAddrs, node.WithLayout(layout))
	if err != nil {
		return nil, nil, err
	}
	bwmarrin.NodeBits, bwmarrin.StepBits = uint8(layout.WorkerBits), uint8(layout.SequenceBits)
	peer, err := bwmarrin.NewNode(1)
	return ours, peer, err
}

func nodeNext(n *node.Node) loop {
	return func(stop *stopSignal) (ids int, err error) {
		for ; err == nil && !stop.Load(); ids++ {
			_, err = n.Next()
		}
		return ids, err
	}
}

func nodeFill(n *node.Node) loop {
	return func(stop *stopSignal) (ids int, err error) {
		for batch := make([]snowflake.ID, batchSize); err == nil && !stop.Load(); ids += batchSize {
			err = n.Fill(batch)
		}
		return ids, err
	}
}

func bwmarrinNext(n *bwmarrin.Node) loop {
	return func(stop *stopSignal) (ids int, _ error) {
		for ; !stop.Load(); ids++ {
			n.Generate()
		}
		return ids, nil
	}
}

func sonyflakeNext(s *sonyflake.Sonyflake) loop {
	return func(stop *stopSignal) (ids int, err error) {
		for ; err == nil && !stop.Load(); ids++ {
			_, err = s.NextID()
		}
		return ids, err
	}
}

func uuidNext(stop *stopSignal) (ids int, err error) {
	for ; err == nil && !stop.Load(); ids++ {
		_, err = uuid.NewV7()
	}
	return ids, err
}
