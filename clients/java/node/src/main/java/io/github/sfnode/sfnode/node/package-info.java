/**
 * Snowflake IDs in process, coordinated by ZooKeeper. Start at {@link
 * io.github.sfnode.sfnode.node.SfnodeNode}.
 *
 * <p>This is a port of the Go node, with which it shares clusters. {@code Protocol} decides, {@code
 * Performer} performs, {@code Driver} runs the two in a loop, and {@code Lease} keeps two owners of
 * a worker ID apart. Inside the package, times are Unix milliseconds and lengths are milliseconds.
 */
package io.github.sfnode.sfnode.node;
