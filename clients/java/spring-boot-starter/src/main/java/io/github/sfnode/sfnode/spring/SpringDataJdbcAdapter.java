package io.github.sfnode.sfnode.spring;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.CollectionFactory;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.mapping.PersistentEntity;
import org.springframework.data.mapping.PersistentProperty;
import org.springframework.data.mapping.PersistentPropertyAccessor;
import org.springframework.data.mapping.context.MappingContext;
import org.springframework.data.relational.core.mapping.event.BeforeConvertCallback;

/**
 * Fills an aggregate, after Spring Data JDBC has chosen between INSERT and UPDATE. Spring Data's
 * accessors also serve records, by making a copy.
 */
final class SpringDataJdbcAdapter
    implements BeforeConvertCallback<Object>, SmartInitializingSingleton {
  private final ObjectProvider<JdbcMappingContext> provider;
  private final Filler filler;
  private volatile List<MappingContext<?, ?>> mappings;

  SpringDataJdbcAdapter(ObjectProvider<JdbcMappingContext> provider, Filler filler) {
    this.provider = provider;
    this.filler = filler;
  }

  private List<MappingContext<?, ?>> mappings() {
    if (mappings == null) {
      mappings = provider.stream().collect(Collectors.toList());
    }
    return mappings;
  }

  @Override
  public void afterSingletonsInstantiated() {
    for (MappingContext<?, ?> mapping : mappings()) {
      mapping.getPersistentEntities().forEach(entity -> filler.adopt(entity.getType()));
    }
  }

  @Override
  public Object onBeforeConvert(Object aggregate) {
    if (mappings().isEmpty()) {
      return aggregate;
    }
    MappingContext<?, ?> mapping =
        mappings().stream()
            .filter(candidate -> candidate.hasPersistentEntityFor(aggregate.getClass()))
            .findFirst()
            .orElse(
                mappings()
                    .get(0)); // JdbcAggregateTemplate also takes a class that no scan has found
    refuseFalseUpdate(mapping.getRequiredPersistentEntity(aggregate.getClass()), aggregate);
    return new Walk(mapping).filled(aggregate);
  }

  /** With a new ID the UPDATE would find no row, and Spring Data 4 does not report that. */
  private static void refuseFalseUpdate(PersistentEntity<?, ?> entity, Object aggregate) {
    for (IdField field : IdField.of(entity.getType())) {
      Object value = field.get(aggregate);
      if (value != null
          && IdField.isEmpty(value)
          && entity.getRequiredPersistentProperty(field.name).isIdProperty()
          && !entity.isNew(aggregate)) {
        throw field.refusal(
            "Spring Data JDBC takes this key for that of a stored row; leave it null");
      }
    }
  }

  /** One pass through an aggregate. It writes to no part that has nothing to fill. */
  private final class Walk {
    private final MappingContext<?, ?> mapping;
    private int changes;

    Walk(MappingContext<?, ?> mapping) {
      this.mapping = mapping;
    }

    /** Collections are made anew, since an element's hash may change with its ID. */
    Object filled(Object value) {
      if (value instanceof Collection) {
        Collection<Object> copy = CollectionFactory.createApproximateCollection(value, 0);
        ((Collection<?>) value).forEach(element -> copy.add(filled(element)));
        return copy;
      }
      if (value instanceof Map) {
        Map<Object, Object> copy = CollectionFactory.createApproximateMap(value, 0);
        ((Map<?, ?>) value).forEach((key, element) -> copy.put(key, filled(element)));
        return copy;
      }
      PersistentEntity<?, ?> entity =
          value == null ? null : mapping.getPersistentEntity(value.getClass());
      return entity == null ? value : filled(entity, entity.getPropertyAccessor(value));
    }

    private Object filled(PersistentEntity<?, ?> entity, PersistentPropertyAccessor<Object> row) {
      for (IdField field : IdField.of(entity.getType())) {
        if (IdField.isEmpty(field.get(row.getBean()))) {
          row.setProperty(entity.getRequiredPersistentProperty(field.name), filler.next(field));
          changes++;
        }
      }
      for (PersistentProperty<?> part : entity) {
        int before = changes;
        Object filled = part.isEntity() ? filled(row.getProperty(part)) : null;
        if (changes > before) {
          row.setProperty(part, filled);
        }
      }
      return row.getBean();
    }
  }
}
