package counterstore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
)

const (
	// patrolEvery is the pause between looks at one open counter after another,
	// for the changes that nobody announces: by hand, or by another program.
	patrolEvery = 2 * time.Second
	workers     = 32
)

// Each calls work for every item, several at a time.
func Each[Item any](items []Item, work func(Item)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, workers)
	for _, item := range items {
		slots <- struct{}{}
		running.Go(func() { defer func() { <-slots }(); work(item) })
	}
	running.Wait()
}

// follow queues the looks that news calls for. It needs the lock, and returns the owners to notify without it.
func (g *Guard) follow(news counter.News) (stopped []func()) {
	standing := g.watch.Standing(0)
	if news.Back && g.last != nil {
		g.due[g.last] = true
	}
	if everything := slices.Contains(news.Changed, counter.Everything); news.Loss || len(news.Changed) > 0 {
		for _, l := range g.lanes {
			if named := slices.Contains(news.Changed, l.tag); news.Loss || l.notify != nil && (everything || named) {
				g.due[l] = g.due[l] || named
			}
			if news.Loss && l.notify != nil && (g.Witness == nil || standing.Blind) {
				l.state.Drop, stopped = max(l.state.Drop, l.state.Seen), append(stopped, l.notify)
			}
		}
	}
	if len(g.due) > 0 && g.watch.Heard {
		wake(g.toLook)
	}
	return stopped
}

// LookAtOpen has every open counter looked at soon.
func (g *Guard) LookAtOpen() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.follow(counter.News{Changed: []string{counter.Everything}})
}

func (g *Guard) keepLooking() {
	patrol := time.NewTicker(patrolEvery)
	defer patrol.Stop()
	var queue []*Lane
	for {
		select {
		case <-g.lifetime.Done():
			return
		case <-g.toLook:
		case <-patrol.C:
			g.mu.Lock()
			if len(queue) == 0 {
				queue = slices.DeleteFunc(slices.Collect(maps.Values(g.lanes)), func(l *Lane) bool { return l.notify == nil })
			}
			if len(queue) > 0 {
				if _, due := g.due[queue[0]]; !due {
					g.due[queue[0]] = false
				}
				queue = queue[1:]
			}
			g.mu.Unlock()
		}
		g.lookAtDue(g.lifetime)
	}
}

// lookAtDue makes the looks that are due, after those that are under way. One that does not finish stays due.
func (g *Guard) lookAtDue(ctx context.Context) {
	g.looking.Lock()
	defer g.looking.Unlock()
	g.mu.Lock()
	due := g.due
	g.due = map[*Lane]bool{}
	g.mu.Unlock()
	Each(slices.Collect(maps.Keys(due)), func(l *Lane) {
		g.mu.Lock()
		heard, current := g.watch.Heard, g.lanes[l.name] == l
		g.mu.Unlock()
		if current && (!heard || !l.look(ctx, due[l])) {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.due[l] = g.due[l] || due[l]
		}
	})
}
