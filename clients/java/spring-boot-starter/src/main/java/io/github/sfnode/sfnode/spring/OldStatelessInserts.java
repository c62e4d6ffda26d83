package io.github.sfnode.sfnode.spring;

import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.List;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.StatelessSession;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;
import org.hibernate.persister.entity.EntityPersister;
import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Before Hibernate 6.6 a StatelessSession sends no event. It calls only generators. */
@SuppressWarnings("serial") // it is never serialized
final class OldStatelessInserts implements SessionFactoryObserver {
  /** Is null before 6.2, where a column's generator fails in a StatelessSession. */
  private static final Method SET_GENERATOR =
      ClassUtils.getMethodIfAvailable(
          Property.class, "setValueGeneratorCreator", (Class<?>[]) null);

  private final List<PersistentClass> entities;
  private final Filler filler;

  OldStatelessInserts(List<PersistentClass> entities, Filler filler) {
    this.entities = entities;
    this.filler = filler;
    if (SET_GENERATOR != null) {
      entities.forEach(this::generateColumns);
    }
  }

  /** From 6.2 on the row is copied before the key's generator is called. */
  private void generateColumns(PersistentClass entity) {
    for (Property column : HibernateAdapter.properties(entity)) {
      for (IdField field : IdField.of(entity.getMappedClass())) {
        if (field.name.equals(column.getName())) {
          Object creator =
              HibernateAdapter.implement(
                  SET_GENERATOR.getParameterTypes()[0],
                  (self, method, arguments) -> new ColumnGenerator(field));
          ReflectionUtils.invokeMethod(SET_GENERATOR, column, creator);
        }
      }
    }
  }

  @Override
  public void sessionFactoryCreated(SessionFactory factory) {
    for (PersistentClass entity : entities) {
      if (SET_GENERATOR == null || !entity.hasIdentifierProperty()) {
        fillBeforeKey(
            ((SessionFactoryImplementor) factory)
                .getMetamodel()
                .entityPersister(entity.getEntityName()));
      }
    }
  }

  /** Wraps whichever generator the key has. No setter exists, but these versions never change. */
  private void fillBeforeKey(EntityPersister persister) {
    DirectFieldAccessor key =
        new DirectFieldAccessor(persister.getEntityMetamodel().getIdentifierProperty());
    Object generator = key.getPropertyValue("identifierGenerator");
    ProxyFactory wrapper = new ProxyFactory(generator);
    // Hibernate tells its own generators by their class. The application's may be final.
    wrapper.setProxyTargetClass(generator.getClass().getName().startsWith("org.hibernate."));
    MethodBeforeAdvice filling =
        (method, arguments, target) -> {
          if (method.getName().equals("generate")
              && arguments[0] instanceof StatelessSession
              && arguments[1] != null) {
            filler.fill(arguments[1]);
          }
        };
    wrapper.addAdvice(filling);
    key.setPropertyValue("identifierGenerator", wrapper.getProxy());
  }

  /** From 6.2 on, a generator of keys can serve any column. */
  private final class ColumnGenerator implements IdentifierGenerator, Hibernate6Signature {
    private final IdField field;

    ColumnGenerator(IdField field) {
      this.field = field;
    }

    @Override
    public Serializable generate(SharedSessionContractImplementor session, Object entity) {
      filler.fill(entity, field);
      return (Serializable) field.get(entity);
    }
  }
}
