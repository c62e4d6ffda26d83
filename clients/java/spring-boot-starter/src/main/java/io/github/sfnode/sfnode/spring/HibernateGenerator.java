package io.github.sfnode.sfnode.spring;

import java.io.Serializable;
import org.hibernate.StatelessSession;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;
import org.springframework.util.ClassUtils;

/** Serves {@link SfnodeId} on a key. It is public only so that Hibernate can make it. */
public final class HibernateGenerator implements IdentifierGenerator, Hibernate6Signature {
  /** Tells Hibernate 6.2 to 6.4, whose StatelessSession copies the row before it asks for a key. */
  private static final boolean READS_ROW_FIRST =
      ClassUtils.hasAtLeastOneMethodWithName(IdentifierGenerator.class, "getEventTypes")
          && !ClassUtils.hasAtLeastOneMethodWithName(
              IdentifierGenerator.class, "allowAssignedIdentifiers");

  @Override
  public Serializable generate(SharedSessionContractImplementor session, Object entity) {
    Filler filler = (Filler) session.getFactory().getProperties().get(JpaConfiguration.FILLER);
    String key = session.getEntityPersister(null, entity).getIdentifierPropertyName();
    Object id = null;
    for (IdField field : IdField.of(entity.getClass())) {
      if (field.name.equals(key)) {
        Object preset = field.get(entity);
        id = IdField.isEmpty(preset) ? filler.next(field) : preset;
      } else if (IdField.isEmpty(field.get(entity))) {
        if (READS_ROW_FIRST && session instanceof StatelessSession) {
          throw field.refusal("a StatelessSession of Hibernate 6.2 to 6.4 needs it to be set");
        }
        filler.fill(entity, field); // an older StatelessSession calls no other hook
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
