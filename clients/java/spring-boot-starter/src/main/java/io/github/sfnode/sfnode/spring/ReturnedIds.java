package io.github.sfnode.sfnode.spring;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** Serves {@link IdAsString} on a controller's method, which Jackson never sees. */
final class ReturnedIds implements ResponseBodyAdvice<Object> {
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
