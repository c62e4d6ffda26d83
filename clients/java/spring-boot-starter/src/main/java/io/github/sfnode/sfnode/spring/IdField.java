package io.github.sfnode.sfnode.spring;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** A property that has {@link SfnodeId} on its field or its getter. */
final class IdField {
  private static final ClassValue<List<IdField>> FOUND =
      new ClassValue<List<IdField>>() {
        @Override
        protected List<IdField> computeValue(Class<?> owner) {
          return find(owner);
        }
      };

  final String name;

  /** A counter or a number, or empty for Snowflake IDs. */
  final String source;

  final Class<?> type;
  private final Class<?> owner;
  private final AnnotatedElement marked;

  /** Null if the getter is marked, and no field has its name and type. */
  private final Field field;

  private final Method setter;

  private IdField(Class<?> owner, String name, AnnotatedElement marked, Class<?> type) {
    this.owner = owner;
    this.name = name;
    this.marked = marked;
    this.type = type;
    source = marked.getAnnotation(SfnodeId.class).value();
    field = marked instanceof Field ? (Field) marked : ReflectionUtils.findField(owner, name, type);
    setter = ReflectionUtils.findMethod(owner, "set" + StringUtils.capitalize(name), type);
    if (type != long.class && type != Long.class && type != String.class) {
      throw refusal(
          "its type is " + type.getSimpleName() + "; want long, Long or String, to hold 64 bits");
    }
    if (field == null ? setter == null : Modifier.isStatic(field.getModifiers())) {
      throw refusal("want a field that is not static, or the getter of one");
    }
    if (field != null) {
      ReflectionUtils.makeAccessible(field);
    } else {
      ReflectionUtils.makeAccessible((Method) marked);
      ReflectionUtils.makeAccessible(setter);
    }
  }

  /** Throws IllegalStateException for a field that can hold no ID. */
  static List<IdField> of(Class<?> owner) {
    return FOUND.get(owner);
  }

  private static List<IdField> find(Class<?> owner) {
    Map<String, IdField> found = new LinkedHashMap<>();
    ReflectionUtils.doWithFields(
        owner,
        field ->
            found.putIfAbsent(
                field.getName(), new IdField(owner, field.getName(), field, field.getType())),
        field -> field.isAnnotationPresent(SfnodeId.class));
    ReflectionUtils.doWithMethods(
        owner,
        getter -> {
          String name = StringUtils.uncapitalize(getter.getName().replaceFirst("^get", ""));
          found.computeIfAbsent(
              name, absent -> new IdField(owner, name, getter, getter.getReturnType()));
        },
        method -> method.isAnnotationPresent(SfnodeId.class) && !method.isBridge());
    return new ArrayList<>(found.values());
  }

  static void refuseAll(Class<?> owner, String why) {
    if (!of(owner).isEmpty()) {
      throw of(owner).get(0).refusal(why);
    }
  }

  static boolean isEmpty(Object value) {
    return value == null || value.equals(0L) || value.equals("");
  }

  Object get(Object entity) {
    return field != null
        ? ReflectionUtils.getField(field, entity)
        : ReflectionUtils.invokeMethod((Method) marked, entity);
  }

  void set(Object entity, Object value) {
    if (field != null) {
      ReflectionUtils.setField(field, entity, value);
    } else {
      ReflectionUtils.invokeMethod(setter, entity, value);
    }
  }

  void requireSettable() {
    if (owner.getSuperclass() != null
        && owner.getSuperclass().getName().equals("java.lang.Record")) {
      throw refusal("a record cannot be changed; use a class");
    }
  }

  /** Goes by the simple name, which javax.persistence and jakarta.persistence share. */
  boolean has(String annotation) {
    for (Annotation other : marked.getAnnotations()) {
      if (other.annotationType().getSimpleName().equals(annotation)) {
        return true;
      }
    }
    return false;
  }

  IllegalStateException refusal(String why) {
    return new IllegalStateException("@SfnodeId cannot fill " + this + ": " + why);
  }

  @Override
  public String toString() {
    return owner.getName() + "." + name;
  }
}
