package io.github.sfnode.sfnode.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.AbstractPreDatabaseOperationEvent;
import org.hibernate.event.spi.EventType;
import org.hibernate.internal.StatelessSessionImpl;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A StatelessSession runs no callback in time, so its rows are filled at the statement. */
@SuppressWarnings("serial") // it is never serialized
final class StatelessInserts implements SessionFactoryObserver {
  /** Is true from Hibernate 6.6 on. */
  static final boolean HAVE_EVENTS =
      ClassUtils.hasAtLeastOneMethodWithName(StatelessSessionImpl.class, "firePreInsert");

  private final Filler filler;

  StatelessInserts(Filler filler) {
    this.filler = filler;
  }

  @Override
  public void sessionFactoryCreated(SessionFactory factory) {
    EventListenerRegistry listeners =
        ((SessionFactoryImplementor) factory)
            .getServiceRegistry()
            .getService(EventListenerRegistry.class);
    for (String name : Arrays.asList("pre-insert", "pre-upsert")) {
      listen(listeners, (EventType<?>) EventType.resolveEventTypeByName(name));
    }
  }

  private <T> void listen(EventListenerRegistry listeners, EventType<T> type) {
    Class<?> listener = type.baseListenerInterface();
    @SuppressWarnings("unchecked") // Hibernate 5 gives the interface of T as a raw type
    T filling =
        (T)
            HibernateAdapter.implement(
                listener,
                (self, method, arguments) ->
                    fill((AbstractPreDatabaseOperationEvent) arguments[0]));
    listeners.getEventListenerGroup(type).prependListener(filling);
  }

  private boolean fill(AbstractPreDatabaseOperationEvent event) {
    Object entity = event.getEntity();
    List<IdField> fields = IdField.of(entity.getClass());
    if (fields.isEmpty()) {
      return false;
    }
    List<String> columns = Arrays.asList(event.getPersister().getPropertyNames());
    // It was copied before any callback ran. The two events share no type that has it.
    Method getter = ClassUtils.getMethod(event.getClass(), "getState");
    Object[] state = (Object[]) ReflectionUtils.invokeMethod(getter, event);
    for (IdField field : fields) {
      int column = columns.indexOf(field.name);
      if (column >= 0 && IdField.isEmpty(state[column])) {
        filler.fill(entity, field);
        state[column] = field.get(entity);
      } else if (event.getPersister().getIdentifierPropertyName() == null
          && IdField.isEmpty(field.get(entity))) {
        throw field.refusal("a StatelessSession needs each part of a key to be set");
      }
    }
    return false; // no veto
  }
}
