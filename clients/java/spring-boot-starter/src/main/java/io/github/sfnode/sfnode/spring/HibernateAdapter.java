package io.github.sfnode.sfnode.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.boot.SessionFactoryBuilder;
import org.hibernate.boot.spi.MetadataImplementor;
import org.hibernate.boot.spi.SessionFactoryBuilderFactory;
import org.hibernate.boot.spi.SessionFactoryBuilderImplementor;
import org.hibernate.engine.config.spi.ConfigurationService;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PreInsertEvent;
import org.hibernate.jpa.event.spi.Callback;
import org.hibernate.jpa.event.spi.CallbackDefinition;
import org.hibernate.jpa.event.spi.CallbackType;
import org.hibernate.mapping.Collection;
import org.hibernate.mapping.Component;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;
import org.hibernate.mapping.SimpleValue;
import org.hibernate.mapping.Value;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.util.ReflectionUtils;

/**
 * Connects Hibernate 5, 6 and 7 to the {@link Filler}. A key gets a generator, and any other field
 * a PrePersist callback. It is public only so that Hibernate can make it.
 */
public final class HibernateAdapter implements SessionFactoryBuilderFactory {
  /** Builds nothing. It is a hook between mapping and start that all versions have. */
  @Override
  public SessionFactoryBuilder getSessionFactoryBuilder(
      MetadataImplementor metadata, SessionFactoryBuilderImplementor builder) {
    Filler filler =
        (Filler)
            metadata
                .getMetadataBuildingOptions()
                .getServiceRegistry()
                .getService(ConfigurationService.class)
                .getSettings()
                .get(JpaConfiguration.FILLER);
    if (filler == null && Mode.isAotBuild()) {
      return null; // Spring Data builds a factory of its own there, only to read the mapping
    }
    boolean columns = false;
    for (PersistentClass entity : metadata.getEntityBindings()) {
      refuseEmbedded(entity.getIdentifier());
      properties(entity).forEach(property -> refuseEmbedded(property.getValue()));
      if (entity.getClassName() != null && !IdField.of(entity.getMappedClass()).isEmpty()) {
        columns |= connect(entity, filler);
      }
    }
    if (columns) {
      builder.addSessionFactoryObservers(new StatelessInserts(filler));
    }
    return null;
  }

  private static void refuseEmbedded(Value value) {
    if (value instanceof Collection) {
      refuseEmbedded(((Collection) value).getElement());
    } else if (value instanceof Component) {
      Component part = (Component) value;
      // The parts of a key with no class of its own are the entity's fields.
      if (!part.isDynamic() && !part.isEmbedded()) {
        IdField.refuseAll(part.getComponentClass(), "move it from this class into the entity");
      }
      properties(part).forEach(property -> refuseEmbedded(property.getValue()));
    }
  }

  /** Hibernate 5 offers an iterator, and 7 only a list. */
  private static List<Property> properties(Object mapping) {
    Method getter = ReflectionUtils.findMethod(mapping.getClass(), "getProperties");
    Iterator<?> all =
        getter != null
            ? ((List<?>) ReflectionUtils.invokeMethod(getter, mapping)).iterator()
            : (Iterator<?>) new BeanWrapperImpl(mapping).getPropertyValue("propertyIterator");
    List<Property> properties = new ArrayList<>();
    all.forEachRemaining(property -> properties.add((Property) property));
    return properties;
  }

  /** Tells whether the entity has fields that no generator fills. */
  private static boolean connect(PersistentClass entity, Filler filler) {
    Class<?> type = entity.getMappedClass();
    if (filler == null) {
      IdField.refuseAll(type, "want an EntityManagerFactory bean, in a context with the starter");
    }
    generateKey(entity);
    boolean columns = false;
    for (IdField field : filler.adopt(type)) {
      if (field.has("GeneratedValue")) {
        throw field.refusal("remove @GeneratedValue");
      }
      if (isKey(entity, field) && !hasMarkedKey(entity.getRootClass())) {
        throw field.refusal("mark the key in " + entity.getRootClass().getClassName());
      }
      columns |= !isKey(entity, field);
    }
    if (columns) {
      PrePersist.add(entity, filler);
    }
    return columns;
  }

  private static boolean isKey(PersistentClass entity, IdField field) {
    Property key = entity.getIdentifierProperty();
    return key != null && key.getName().equals(field.name);
  }

  private static boolean hasMarkedKey(PersistentClass entity) {
    return entity.getClassName() != null
        && IdField.of(entity.getMappedClass()).stream().anyMatch(field -> isKey(entity, field));
  }

  static void generateKey(PersistentClass entity) {
    if (entity.isInherited() || !hasMarkedKey(entity)) {
      return;
    }
    SimpleValue key = (SimpleValue) entity.getIdentifier();
    key.setNullValue("undefined"); // an entity that has a key may still be new
    for (Method setter : SimpleValue.class.getMethods()) {
      if (setter.getName().equals("setCustomIdGeneratorCreator")) { // from Hibernate 6 on
        Object creator =
            implement(
                setter.getParameterTypes()[0],
                (self, method, arguments) ->
                    method.getReturnType() == boolean.class ? false : new HibernateGenerator());
        ReflectionUtils.invokeMethod(setter, key, creator);
        return;
      }
    }
    key.setIdentifierGeneratorStrategy(HibernateGenerator.class.getName());
  }

  /** For the interfaces whose signatures differ from one version to the next. */
  private static <T> T implement(Class<T> type, InvocationHandler handler) {
    InvocationHandler whole =
        (self, method, arguments) ->
            ReflectionUtils.isObjectMethod(method)
                ? method.invoke(handler, arguments)
                : handler.invoke(self, method, arguments);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, whole));
  }

  /** Apart, so that keys also work on a Hibernate that lacks these types. */
  private static final class PrePersist {
    static void add(PersistentClass entity, Filler filler) {
      Callback callback =
          implement(
              Callback.class,
              (self, method, arguments) -> {
                if (arguments == null) {
                  return CallbackType.PRE_PERSIST;
                }
                filler.fill(arguments[0]);
                return true;
              });
      CallbackDefinition definition = beans -> callback;
      entity.addCallbackDefinitions(Collections.singletonList(definition));
    }
  }

  /** A StatelessSession runs no callback in time, so its rows are filled at the statement. */
  @SuppressWarnings("serial") // it is never serialized
  private static final class StatelessInserts implements SessionFactoryObserver {
    private final Filler filler;

    StatelessInserts(Filler filler) {
      this.filler = filler;
    }

    @Override
    public void sessionFactoryCreated(SessionFactory factory) {
      ((SessionFactoryImplementor) factory)
          .getServiceRegistry()
          .getService(EventListenerRegistry.class)
          .getEventListenerGroup(EventType.PRE_INSERT)
          .prependListener(this::fill);
    }

    private boolean fill(PreInsertEvent insert) {
      List<String> columns = Arrays.asList(insert.getPersister().getPropertyNames());
      Object entity = insert.getEntity();
      for (IdField field : IdField.of(entity.getClass())) {
        int column = columns.indexOf(field.name);
        if (column >= 0 && IdField.isEmpty(insert.getState()[column])) {
          filler.fill(entity, field);
          insert.getState()[column] = field.get(entity);
        } else if (insert.getPersister().getIdentifierPropertyName() == null
            && IdField.isEmpty(field.get(entity))) {
          throw field.refusal("a StatelessSession needs each part of a key to be set");
        }
      }
      return false; // no veto
    }
  }
}
