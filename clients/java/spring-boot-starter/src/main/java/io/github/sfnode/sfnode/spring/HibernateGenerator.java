package io.github.sfnode.sfnode.spring;

import java.io.Serializable;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;

/** Serves {@link SfnodeId} on a key. It is public only so that Hibernate can make it. */
public final class HibernateGenerator implements IdentifierGenerator, Hibernate6Signature {
  @Override
  public Serializable generate(SharedSessionContractImplementor session, Object entity) {
    Filler filler = (Filler) session.getFactory().getProperties().get(JpaConfiguration.FILLER);
    String key = session.getEntityPersister(null, entity).getIdentifierPropertyName();
    for (IdField field : IdField.of(entity.getClass())) {
      if (field.name.equals(key)) {
        Object preset = field.get(entity);
        return (Serializable) (IdField.isEmpty(preset) ? filler.next(field) : preset);
      }
    }
    return null;
  }

  /**
   * Is a method of Hibernate's interface from 6.5 on.
   *
   * @return that a new entity may come with its key
   */
  public boolean allowAssignedIdentifiers() {
    return true;
  }
}
