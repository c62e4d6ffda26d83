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
    Object id = null;
    for (IdField field : IdField.of(entity.getClass())) {
      if (field.name.equals(key)) {
        Object preset = field.get(entity);
        id = IdField.isEmpty(preset) ? filler.next(field) : preset;
      } else {
        filler.fill(entity, field); // before 6.5, a StatelessSession calls no other hook
      }
    }
    return (Serializable) id;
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
