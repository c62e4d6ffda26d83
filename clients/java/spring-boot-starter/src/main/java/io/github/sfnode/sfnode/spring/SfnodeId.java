package io.github.sfnode.sfnode.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Fills a key or another column before its row is inserted, if it is null, 0 or empty. It goes on a
 * {@code long}, a {@code Long} or a {@code String}, in JPA, MyBatis, MyBatis-Plus and Spring Data
 * JDBC. Jackson writes the field as a string.
 *
 * <pre>
 * &#64;Id &#64;SfnodeId Long id;
 * &#64;SfnodeId("order") String orderNo;
 * </pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface SfnodeId {
  /**
   * Names the source of the value.
   *
   * @return a counter or a number of {@link SfnodeCounters}; empty for a Snowflake ID
   */
  String value() default "";
}
