/** What sfnode's jars share with each other. It is no API, and changes in any release. */
package io.github.sfnode.sfnode.internal;
