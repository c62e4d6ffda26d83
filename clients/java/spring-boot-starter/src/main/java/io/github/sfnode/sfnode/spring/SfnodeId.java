package io.github.sfnode.sfnode.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives a new JPA entity its key. It goes beside {@code @Id}, in place of {@code @GeneratedValue},
 * on a {@code Long} or a {@code long}. It needs Hibernate 5, or 6.2 or later.
 *
 * <pre>
 * &#64;Id &#64;SfnodeId Long id;
 * </pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
@IdGeneratorType(HibernateGenerator.class)
public @interface SfnodeId {}
