package io.github.sfnode.sfnode.spring;

import java.io.Serializable;
import org.hibernate.HibernateException;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;

/** Serves {@link SfnodeId}. It is public only so that Hibernate can make it. */
public final class HibernateGenerator implements IdentifierGenerator, Hibernate6Signature {
  /** The JPA property that holds the {@link SfnodeIds}. */
  static final String IDS = "sfnode.ids";

  @Override
  public Serializable generate(SharedSessionContractImplementor session, Object entity) {
    Object ids = session.getFactory().getProperties().get(IDS);
    if (!(ids instanceof SfnodeIds)) {
      throw new HibernateException(
          "@SfnodeId on "
              + entity.getClass().getName()
              + " has no source of IDs. If the EntityManagerFactory is not a bean of a context"
              + " with SfnodeAutoConfiguration, put an SfnodeIds in its property "
              + IDS);
    }
    return ((SfnodeIds) ids).nextId();
  }
}
