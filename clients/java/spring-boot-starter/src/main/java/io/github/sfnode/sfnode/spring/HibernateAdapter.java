package io.github.sfnode.sfnode.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.hibernate.boot.SessionFactoryBuilder;
import org.hibernate.boot.spi.MetadataImplementor;
import org.hibernate.boot.spi.SessionFactoryBuilderFactory;
import org.hibernate.boot.spi.SessionFactoryBuilderImplementor;
import org.hibernate.engine.config.spi.ConfigurationService;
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
    List<PersistentClass> withColumns = new ArrayList<>();
    for (PersistentClass entity : metadata.getEntityBindings()) {
      refuseEmbedded(entity.getIdentifier());
      properties(entity).forEach(property -> refuseEmbedded(property.getValue()));
      if (entity.getClassName() != null
          && !IdField.of(entity.getMappedClass()).isEmpty()
          && connect(entity, filler)) {
        withColumns.add(entity);
      }
    }
    if (!withColumns.isEmpty()) {
      builder.addSessionFactoryObservers(
          StatelessInserts.HAVE_EVENTS
              ? new StatelessInserts(filler)
              : new OldStatelessInserts(withColumns, filler));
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
  static List<Property> properties(Object mapping) {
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
  static <T> T implement(Class<T> type, InvocationHandler handler) {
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
}
