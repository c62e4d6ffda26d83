#!/bin/sh
# Stands in for sfnode, which lies beside it with "-real" after its name. Each
# daemon gets a cluster of its own, and node-1 and node-5 the same worker ID.
for argument; do
	case $argument in node-*) number=${argument#node-} ;; esac
done
worker=$((number % 4))
exec "$0-real" "$@" --cluster "split-$number" --workers "$worker-$worker"
