package service

import (
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

// Status is this daemon's health.
type Status struct {
	Ready bool `json:"ready"`
	// Error is why it is not ready.
	Error   string `json:"error,omitempty"`
	Version string `json:"version"`
	Cluster string `json:"cluster,omitempty"`
	Store   string `json:"store,omitempty"`
	// NodeStatus is nil until the node has joined.
	*NodeStatus
}

// NodeStatus is the part of Status that a joined node has.
type NodeStatus struct {
	Name                 string `json:"name"`
	Worker               int    `json:"worker"`
	Datacenter           int    `json:"datacenter"`
	Machine              int    `json:"machine"`
	Time                 string `json:"time"`
	UnixMilli            int64  `json:"unix_ms"`
	ClockOffsetMilli     int64  `json:"clock_offset_ms"`
	Layout               string `json:"layout"`
	LayoutEnd            string `json:"layout_end"`
	ReservedUntil        string `json:"reserved_until"`
	ReservationLeftMilli int64  `json:"reservation_left_ms"`
	// StoreLosses counts the times that the store was proved to have lost data.
	StoreLosses int `json:"store_losses"`
	// StoreError is why the last heartbeat failed.
	StoreError string `json:"store_error,omitempty"`
}

// Status does no I/O.
func (s *Service) Status() Status {
	status := Status{Ready: true, Version: s.config.Version}
	if err := s.Ready(); err != nil {
		status.Ready, status.Error = false, err.Error()
	}
	if source := s.config.Snowflake; source != nil {
		status.Cluster, status.Store = source.Cluster, cluster.Locate(source.Store, source.Cluster)
	}
	joined, err := s.config.Snowflake.node()
	if err != nil {
		return status
	}
	now := joined.Status()
	status.NodeStatus = &NodeStatus{
		Name: now.Name, Worker: now.WorkerID, StoreLosses: now.StoreLosses,
		Time: cluster.FormatMilli(now.Time.UnixMilli()), UnixMilli: now.Time.UnixMilli(), ClockOffsetMilli: now.ClockOffset.Milliseconds(),
		Layout: now.Layout.String(), LayoutEnd: cluster.FormatMilli(now.Layout.End().UnixMilli()),
		ReservedUntil: cluster.FormatMilli(now.ReservedUntil.UnixMilli()), ReservationLeftMilli: max(now.ReservedUntil.Sub(now.Time).Milliseconds(), 0),
	}
	status.Datacenter, status.Machine = now.Layout.SplitWorker(now.WorkerID)
	if now.StoreErr != nil {
		status.StoreError = now.StoreErr.Error()
	}
	return status
}

// Layout returns the layout that text names or, for an empty text, the cluster's.
func (s *Service) Layout(text string) (snowflake.Layout, error) {
	if text != "" {
		layout, err := snowflake.ParseLayout(text)
		return layout, BadRequest(err)
	}
	if s.config.Snowflake == nil {
		return snowflake.Twitter(), nil
	}
	joined, err := s.config.Snowflake.node()
	if err != nil {
		return snowflake.Layout{}, err
	}
	return joined.Status().Layout, nil
}
