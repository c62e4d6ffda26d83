/**
 * The Spring Boot starter. Set {@code sfnode.zookeeper} or {@code sfnode.urls}, and inject {@link
 * io.github.sfnode.sfnode.spring.SfnodeIds} or mark a key with {@link
 * io.github.sfnode.sfnode.spring.SfnodeId}.
 */
package io.github.sfnode.sfnode.spring;
