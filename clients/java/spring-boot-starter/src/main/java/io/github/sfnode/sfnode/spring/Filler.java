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

  /** Only the store or the daemons can tell a name from a typo. */
  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    if (!(counters instanceof CountedCounters)) {
      return;
    }
    for (Class<?> entity : adopted) {
      for (IdField field : IdField.of(entity)) {
        if (!field.source.isEmpty()
            && ((CountedCounters) counters).mayLack(field.source)
            && tried.add(field.source)
            && !isAnswered(field)) {
          return; // each further try would wait as long
        }
      }
    }
  }

  private boolean isAnswered(IdField field) {
    try {
      ((CountedCounters) counters).check(field.source);
      return true;
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw field.refusal(e.getMessage());
    } catch (SfnodeException e) {
      if (e.code().filter("not_found"::equals).isPresent()) {
        throw field.refusal(
            declared.isNumber(field.source)
                ? "the daemons have no number " + field.source + "; start them with --number"
                : "there is no counter "
                    + field.source
                    + "; run sfnode segment create, or for a node declare it in sfnode.counters");
      }
      return e.reason() != SfnodeException.Reason.UNAVAILABLE;
    }
  }
}
