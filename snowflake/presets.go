package snowflake

import "time"

// Twitter returns the default layout: 41 bits of milliseconds since 2010-11-04,
// 10 of worker ID and 12 of sequence. Leaf and MyBatis-Plus use it too.
func Twitter() Layout {
	return Layout{
		EpochMilli: 1288834974657, Unit: time.Millisecond,
		TimeBits: 41, WorkerBits: 10, SequenceBits: 12, DatacenterBits: 5,
	}
}

// Presets returns the names, for [ParseLayout], of the layouts that pass [Layout.Validate].
func Presets() []string { return presetNames(true) }

// DecodeOnlyPresets returns the other names that [ParseLayout] knows.
func DecodeOnlyPresets() []string { return presetNames(false) }

func presetNames(valid bool) []string {
	var names []string
	for _, preset := range presets() {
		if (preset.layout.Validate() == nil) == valid {
			names = append(names, preset.name)
		}
	}
	return names
}

type preset struct {
	name   string
	layout Layout
}

func presets() []preset {
	const ms = time.Millisecond
	return []preset{
		{"twitter", Twitter()},
		{"cosid", Layout{EpochMilli: 1577203200000, Unit: ms, TimeBits: 41, WorkerBits: 10, SequenceBits: 12}},
		// ShardingSphere's epoch is midnight in the JVM's zone; this is the UTC one.
		{"shardingsphere", Layout{EpochMilli: 1477958400000, Unit: ms, TimeBits: 41, WorkerBits: 10, SequenceBits: 12}},
		{"sonyflake", Layout{EpochMilli: 1409529600000, Unit: 10 * ms, TimeBits: 39, WorkerBits: 16, SequenceBits: 8, WorkerLast: true}},
		{"discord", Layout{EpochMilli: 1420070400000, Unit: ms, TimeBits: 42, WorkerBits: 10, SequenceBits: 12, DatacenterBits: 5}},
		{"instagram", Layout{EpochMilli: 1314220021721, Unit: ms, TimeBits: 41, WorkerBits: 13, SequenceBits: 10}},
		{"baidu", Layout{EpochMilli: 1463673600000, Unit: time.Second, TimeBits: 28, WorkerBits: 22, SequenceBits: 13}},
		{"js53", Layout{EpochMilli: 1735689600000, Unit: 10 * ms, TimeBits: 38, WorkerBits: 7, SequenceBits: 8}},
		{"mastodon", Layout{Unit: ms, TimeBits: 48, SequenceBits: 16}},
		{"seata", Layout{EpochMilli: 1588435200000, Unit: ms, TimeBits: 41, WorkerBits: 10, SequenceBits: 12, WorkerFirst: true}},
	}
}
