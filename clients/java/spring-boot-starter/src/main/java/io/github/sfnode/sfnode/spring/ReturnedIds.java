package io.github.sfnode.sfnode.spring;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpEntity;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** Serves {@link IdAsString} on a controller's method, which Jackson never sees. */
@ControllerAdvice
@Order(Ordered.HIGHEST_PRECEDENCE) // before the application's advice puts the IDs into an envelope
final class ReturnedIds implements ResponseBodyAdvice<Object> {
  /** Spring MVC opens these, or {@link #asStrings} does. */
  private static final List<Class<?>> HOLDERS =
      Arrays.asList(
          Collection.class,
          Optional.class,
          HttpEntity.class,
          Future.class,
          CompletionStage.class,
          Callable.class,
          DeferredResult.class);

  static boolean canConvert(ResolvableType returned) {
    Class<?> type = returned.toClass();
    if (type.isArray()) {
      return canConvert(returned.getComponentType());
    }
    if (Map.class.isAssignableFrom(type)) {
      return canConvert(returned.asMap().getGeneric(1));
    }
    for (Class<?> holder : HOLDERS) {
      if (holder.isAssignableFrom(type)) {
        return canConvert(returned.as(holder).getGeneric());
      }
    }
    return type == long.class || type == Long.class || type == String.class;
  }

  @Override
  public boolean supports(
      MethodParameter returned, Class<? extends HttpMessageConverter<?>> converter) {
    return returned.hasMethodAnnotation(IdAsString.class)
        && converter.getName().contains("Jackson");
  }

  @Override
  public Object beforeBodyWrite(
      Object body,
      MethodParameter returned,
      MediaType type,
      Class<? extends HttpMessageConverter<?>> converter,
      ServerHttpRequest request,
      ServerHttpResponse response) {
    return body == null ? null : new Body(body);
  }

  /** Jackson would insist that a list has the elements that the method declares. */
  static final class Body {
    @JsonValue final Object value;

    Body(Object ids) {
      value = asStrings(ids);
    }
  }

  private static Object asStrings(Object ids) {
    if (ids instanceof Long) {
      return ids.toString();
    }
    if (ids instanceof long[]) {
      return Arrays.stream((long[]) ids).mapToObj(Long::toString).toArray();
    }
    if (ids instanceof Object[]) {
      return asStrings(Arrays.asList((Object[]) ids));
    }
    if (ids instanceof Collection) {
      return ((Collection<?>) ids).stream().map(ReturnedIds::asStrings).toArray();
    }
    if (ids instanceof Optional) {
      return asStrings(((Optional<?>) ids).orElse(null));
    }
    if (ids instanceof Map) {
      Map<Object, Object> strings = new LinkedHashMap<>();
      ((Map<?, ?>) ids).forEach((key, value) -> strings.put(key, asStrings(value)));
      return strings;
    }
    return ids;
  }
}
