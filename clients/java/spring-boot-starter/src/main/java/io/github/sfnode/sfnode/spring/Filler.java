package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * The one rule of {@link SfnodeId}: an empty field gets the next value of its source. Each
 * framework's adapter shows its classes here at start-up, and its objects before an insert.
 */
final class Filler implements ApplicationListener<ContextRefreshedEvent> {
  private final SfnodeIds ids;
  private final SfnodeCounters counters;
  private final Declarations declared;
  private final Set<Class<?>> adopted = ConcurrentHashMap.newKeySet();
  private final Set<String> tried = ConcurrentHashMap.newKeySet();

  Filler(SfnodeIds ids, SfnodeCounters counters, Declarations declared) {
    this.ids = ids;
    this.counters = counters;
    this.declared = declared;
  }

  /** Returns the fields of a class that a framework will insert, or refuses one of them. */
  List<IdField> adopt(Class<?> entity) {
    List<IdField> fields = IdField.of(entity);
    for (IdField field : fields) {
      adopted.add(entity);
      if (declared.isNumber(field.source) && field.type != String.class) {
        throw field.refusal(field.source + " has a format, so the field must be a String");
      }
      if (declared.isNumber(field.source) && declared.format(field.source).hasKey()) {
        throw field.refusal(field.source + " needs a key; call SfnodeCounters.nextNumber");
      }
    }
    return fields;
  }

  boolean hasAdopted(Class<?> entity) {
    return adopted.contains(entity);
  }

  void fill(Object entity) {
    for (IdField field : IdField.of(entity.getClass())) {
      fill(entity, field);
    }
  }

  void fill(Object entity, IdField field) {
    if (IdField.isEmpty(field.get(entity))) {
      field.set(entity, next(field));
    }
  }

  /** Returns a Long or a String, as the field's type asks. */
  Object next(IdField field) {
    if (declared.isNumber(field.source)) {
      return counters.nextNumber(field.source);
    }
    Long id = field.source.isEmpty() ? ids.nextId() : counters.nextId(field.source);
    return field.type == String.class ? id.toString() : id;
  }

  /** Only the store can tell an undeclared counter from a typo. Asking it costs one ID. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    if (!(counters instanceof CountedCounters) || ((CountedCounters) counters).isLocal()) {
      return;
    }
    for (Class<?> entity : adopted) {
      for (IdField field : IdField.of(entity)) {
        if (!field.source.isEmpty()
            && !declared.names().contains(field.source)
            && tried.add(field.source)) {
          tryCounter(field);
        }
      }
    }
  }

  private void tryCounter(IdField field) {
    try {
      counters.nextId(field.source);
    } catch (SfnodeException e) {
      if (e.code().filter("not_found"::equals).isPresent()) {
        throw field.refusal(
            "there is no counter "
                + field.source
                + "; create it, or declare it in sfnode.counters");
      }
    }
  }
}
