/**
 * Unique 64-bit IDs from sfnode daemons. {@link io.github.sfnode.sfnode.SfnodeClient} gets
 * them, and {@link io.github.sfnode.sfnode.Layout} decodes them.
 */
package io.github.sfnode.sfnode;
