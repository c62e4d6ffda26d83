package io.github.sfnode.sfnode.spring;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Plugin;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** Fills the parameters of each INSERT, before MyBatis builds its SQL from them. */
@Intercepts({
  @Signature(
      type = Executor.class,
      method = "update",
      args = {MappedStatement.class, Object.class}),
  @Signature(
      type = Executor.class,
      method = "query",
      args = {MappedStatement.class, Object.class, RowBounds.class, ResultHandler.class}),
  // Plugins for paging turn the other query into this one.
  @Signature(
      type = Executor.class,
      method = "query",
      args = {
        MappedStatement.class,
        Object.class,
        RowBounds.class,
        ResultHandler.class,
        CacheKey.class,
        BoundSql.class
      })
})
final class MybatisAdapter implements Interceptor {
  private static final String COMMENTS = "(?:\\s++|--[^\\n]*+|/\\*.*?\\*/)*+";
  private static final Pattern INSERT =
      Pattern.compile(
          COMMENTS
              + "(?:insert|replace|upsert|with\\b.*\\binsert\\s+into|merge\\b.*\\bthen\\s+insert)\\b",
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

  private static final ClassValue<List<Field>> ROW_FIELDS =
      new ClassValue<List<Field>>() {
        @Override
        protected List<Field> computeValue(Class<?> holder) {
          return findRowFields(holder);
        }
      };

  private final Configuration mybatis;
  private final Filler filler;

  MybatisAdapter(Configuration mybatis, Filler filler) {
    this.mybatis = mybatis;
    this.filler = filler;
  }

  @Override
  public Object intercept(Invocation call) throws Throwable {
    MappedStatement statement = (MappedStatement) call.getArgs()[0];
    Object parameter = call.getArgs()[1];
    if (isInsert(statement)) {
      fill(parameter);
    } else if (!(statement.getSqlSource() instanceof RawSqlSource)
        && anyRow(parameter, MybatisAdapter::hasEmptyField)) {
      fillIfInsert(statement, parameter, call.getArgs().length == 6);
    }
    return call.proceed();
  }

  /** MyBatis before 3.5.2 has no default for this. */
  @Override
  public Object plugin(Object target) {
    return Plugin.wrap(target, this);
  }

  /** INSERT ... RETURNING is declared as a select, and an upsert often as an update. */
  private static boolean isInsert(MappedStatement statement) {
    SqlSource text = statement.getSqlSource();
    return statement.getSqlCommandType() == SqlCommandType.INSERT
        || (text instanceof RawSqlSource
            && INSERT.matcher(text.getBoundSql(null).getSql()).lookingAt());
  }

  /** Dynamic SQL shows what it is only once it is built, and may change with what is filled. */
  private void fillIfInsert(MappedStatement statement, Object parameter, boolean builtByPlugin) {
    String before = statement.getBoundSql(parameter).getSql();
    if (!INSERT.matcher(before).lookingAt()) {
      return;
    }
    fill(parameter);
    String after = statement.getBoundSql(parameter).getSql();
    if (builtByPlugin ? !after.equals(before) : !INSERT.matcher(after).lookingAt()) {
      throw new IllegalStateException(
          "@SfnodeId cannot fill the rows of "
              + statement.getId()
              + ": its SQL depends on whether the field is empty; declare an insert of its own");
    }
  }

  private static boolean hasEmptyField(Object row) {
    return IdField.of(row.getClass()).stream().anyMatch(field -> IdField.isEmpty(field.get(row)));
  }

  private void fill(Object parameter) {
    anyRow(
        parameter,
        row -> {
          filler.fill(row);
          return false;
        });
  }

  /** Tests each object in a parameter, until one passes. */
  private static boolean anyRow(Object parameter, Predicate<Object> test) {
    return anyRow(parameter, test, Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  private static boolean anyRow(Object parameter, Predicate<Object> test, Set<Object> seen) {
    if (parameter == null || !seen.add(parameter)) {
      return false;
    }
    if (parameter instanceof Map) {
      return anyRow(((Map<?, ?>) parameter).values(), test, seen);
    }
    if (parameter instanceof Object[]) {
      return anyRow(Arrays.asList((Object[]) parameter), test, seen);
    }
    if (parameter instanceof Collection) {
      return ((Collection<?>) parameter).stream().anyMatch(row -> anyRow(row, test, seen));
    }
    return test.test(parameter)
        || ROW_FIELDS.get(parameter.getClass()).stream()
            .anyMatch(rows -> anyRow(ReflectionUtils.getField(rows, parameter), test, seen));
  }

  /**
   * Finds the lines of an order, or the entity in a request. An entity's field that holds one other
   * entity is left out: it is a reference, and a new ID there would point at no row.
   */
  private static List<Field> findRowFields(Class<?> holder) {
    List<Field> found = new ArrayList<>();
    if (holder.getName().startsWith("java.")) {
      return found;
    }
    boolean entity = !IdField.of(holder).isEmpty();
    // MyBatis Dynamic SQL keeps its rows in generic fields. MyBatis-Plus keeps a condition there.
    boolean wrapper = !entity && !holder.getName().startsWith("com.baomidou.");
    ReflectionUtils.doWithFields(
        holder,
        field -> {
          ResolvableType type = ResolvableType.forField(field, holder);
          boolean reference = entity && !IdField.of(type.toClass()).isEmpty();
          boolean generic = wrapper && element(type).resolve() == null;
          if (generic || (!reference && !marked(type).isEmpty())) {
            ReflectionUtils.makeAccessible(field);
            found.add(field);
          }
        },
        field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic());
    return found;
  }

  /** Returns the type of the elements, or the type itself if it has none. */
  private static ResolvableType element(ResolvableType type) {
    if (Collection.class.isAssignableFrom(type.toClass())) {
      return type.asCollection().getGeneric();
    }
    if (Map.class.isAssignableFrom(type.toClass())) {
      return type.asMap().getGeneric(1);
    }
    return type.isArray() ? type.getComponentType() : type;
  }

  /** Returns the class with marked fields that a type is, or holds as its elements. */
  private static List<Class<?>> marked(ResolvableType type) {
    Class<?> row = element(type).toClass();
    return IdField.of(row).isEmpty() ? Collections.emptyList() : Collections.singletonList(row);
  }

  /** Shows the filler each class that an INSERT is declared to take. */
  void adoptParameters() {
    // The collection also holds markers for ambiguous short names.
    for (Object entry : mybatis.getMappedStatements().toArray()) {
      if (entry instanceof MappedStatement && isInsert((MappedStatement) entry)) {
        MappedStatement insert = (MappedStatement) entry;
        adopt(insert, ResolvableType.forClass(insert.getParameterMap().getType()), "");
      }
    }
    for (Class<?> mapper : mybatis.getMapperRegistry().getMappers()) {
      for (Method method : mapper.getMethods()) {
        String id = mapper.getName() + "." + method.getName();
        if (mybatis.hasStatement(id) && isInsert(mybatis.getMappedStatement(id))) {
          for (int i = 0; i < method.getParameterCount(); i++) {
            Param name = method.getParameters()[i].getAnnotation(Param.class);
            adopt(
                mybatis.getMappedStatement(id),
                ResolvableType.forMethodParameter(method, i, mapper),
                name == null ? "" : name.value() + ".");
          }
        }
      }
    }
  }

  /** The prefix is how the statement names the parameter. */
  private void adopt(MappedStatement insert, ResolvableType parameter, String prefix) {
    for (Class<?> row : marked(parameter)) {
      for (IdField field : filler.adopt(row)) {
        field.requireSettable();
        if (generatesKey(insert, prefix + field.name)) {
          throw field.refusal(
              insert.getId()
                  + " takes it from the database; remove useGeneratedKeys, selectKey or IdType.AUTO");
        }
      }
    }
    for (Field rows : ROW_FIELDS.get(parameter.toClass())) {
      for (Class<?> row : marked(ResolvableType.forField(rows, parameter))) {
        filler.adopt(row).forEach(IdField::requireSettable);
      }
    }
  }

  private boolean generatesKey(MappedStatement insert, String property) {
    String selectKey = insert.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX;
    String[] keys =
        (mybatis.hasStatement(selectKey) ? mybatis.getMappedStatement(selectKey) : insert)
            .getKeyProperties();
    return !(insert.getKeyGenerator() instanceof NoKeyGenerator)
        && keys != null
        && Arrays.asList(keys).contains(property);
  }
}
