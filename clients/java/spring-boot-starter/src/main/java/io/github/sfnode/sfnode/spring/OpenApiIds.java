package io.github.sfnode.sfnode.spring;

import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.media.Schema;
import java.lang.annotation.Annotation;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.method.HandlerMethod;

/** Makes springdoc's schemas follow the {@link JsonRule}. */
final class OpenApiIds implements ModelConverter, GlobalOperationCustomizer {
  private final JsonRule rule;

  OpenApiIds(JsonRule rule) {
    this.rule = rule;
  }

  @Override
  public Schema<?> resolve(
      AnnotatedType type, ModelConverterContext context, Iterator<ModelConverter> chain) {
    Schema<?> schema = chain.hasNext() ? chain.next().resolve(type, context, chain) : null;
    Annotation[] marks = type.getCtxAnnotations();
    return rule.writesString(
            mark -> marks != null && Arrays.stream(marks).anyMatch(mark::isInstance))
        ? asStrings(schema)
        : schema;
  }

  @Override
  public Operation customize(Operation operation, HandlerMethod method) {
    if (operation.getResponses() != null && rule.writesString(method::hasMethodAnnotation)) {
      operation.getResponses().values().stream()
          .filter(response -> response.getContent() != null)
          .flatMap(response -> response.getContent().values().stream())
          .forEach(body -> body.setSchema(asStrings(body.getSchema())));
    }
    return operation;
  }

  /** Works on a copy, since other properties may share the schema. */
  private static Schema<?> asStrings(Schema<?> schema) {
    if (schema == null) {
      return null;
    }
    boolean isLong = "int64".equals(schema.getFormat());
    Object values = schema.getAdditionalProperties();
    if (!isLong && schema.getItems() == null && !(values instanceof Schema)) {
      return schema;
    }
    Schema<?> copy = BeanUtils.instantiateClass(schema.getClass());
    ReflectionUtils.shallowCopyFieldState(schema, copy);
    if (isLong) {
      copy.setType("string");
      copy.setTypes(schema.getTypes() == null ? null : strings(schema.getTypes()));
    }
    copy.setItems(asStrings(schema.getItems()));
    if (values instanceof Schema) {
      copy.setAdditionalProperties(asStrings((Schema<?>) values));
    }
    return copy;
  }

  private static Set<String> strings(Set<String> types) {
    Set<String> strings = new LinkedHashSet<>();
    types.forEach(type -> strings.add(type.equals("integer") ? "string" : type));
    return strings;
  }
}
