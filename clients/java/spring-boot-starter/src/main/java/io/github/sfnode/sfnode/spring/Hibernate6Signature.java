package io.github.sfnode.sfnode.spring;

import org.hibernate.engine.spi.SharedSessionContractImplementor;

/**
 * Hibernate 5 calls a method that returns Serializable, and later ones a method that returns
 * Object. A class that also implements this interface gets both from the compiler.
 */
interface Hibernate6Signature {
  Object generate(SharedSessionContractImplementor session, Object entity);
}
