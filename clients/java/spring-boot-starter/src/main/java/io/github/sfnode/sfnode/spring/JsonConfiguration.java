package io.github.sfnode.sfnode.spring;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Predicate;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/**
 * Applies the {@link JsonRule}. It changes the mappers themselves, because a mapper that the
 * application makes, or that EnableWebMvc makes, ignores module beans.
 */
@Configuration(proxyBeanMethods = false)
final class JsonConfiguration {
  private static final boolean JACKSON_2 = has("com.fasterxml.jackson.databind.ObjectMapper");
  private static final boolean JACKSON_3 = has("tools.jackson.databind.ObjectMapper");

  private JsonConfiguration() {}

  private static boolean has(String type) {
    return ClassUtils.isPresent(type, JsonConfiguration.class.getClassLoader());
  }

  /** Post-processors are made before the properties' bean. */
  private static JsonRule rule(Environment environment) {
    return new JsonRule(
        Binder.get(environment).bindOrCreate("sfnode.json", SfnodeProperties.Json.class));
  }

  private static Object install(Object mapper, JsonRule rule) {
    Object second = JACKSON_2 ? Jackson2Ids.install(mapper, rule) : mapper;
    return JACKSON_3 ? Jackson3Ids.install(second, rule) : second;
  }

  /** Stops the start if a controller's method asks for strings, and would send numbers. */
  private static void refuseMethods(
      Object bean, JsonRule rule, String why, Predicate<ResolvableType> served) {
    Class<?> type = ClassUtils.getUserClass(bean);
    if (rule.allLongs || !AnnotatedElementUtils.hasAnnotation(type, Controller.class)) {
      return;
    }
    for (Method method :
        ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
      if (AnnotatedElementUtils.hasAnnotation(method, IdAsString.class)
          && !served.test(ResolvableType.forMethodReturnType(method, type))) {
        throw new IllegalStateException(
            "@IdAsString cannot work on "
                + method
                + why
                + "; return strings, or set sfnode.json.longs-as-strings=true");
      }
    }
  }

  @Bean
  static BeanPostProcessor sfnodeMapperPostProcessor(Environment environment) {
    JsonRule rule = rule(environment);
    return new BeanPostProcessor() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        return install(bean, rule);
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
  static final class Mvc {
    private Mvc() {}

    @Bean
    static ReturnedIds sfnodeReturnedIds() {
      return new ReturnedIds();
    }

    @Bean
    static BeanPostProcessor sfnodeMvcPostProcessor(Environment environment) {
      JsonRule rule = rule(environment);
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          if (bean instanceof RequestMappingHandlerAdapter) {
            RequestMappingHandlerAdapter mvc = (RequestMappingHandlerAdapter) bean;
            mvc.getMessageConverters().forEach(converter -> installIn(converter, rule));
          } else {
            refuseMethods(
                bean,
                rule,
                ", whose type is not a long or a collection of longs",
                ReturnedIds::canConvert);
          }
          return bean;
        }
      };
    }

    /** The converters are read as beans, because each version of Spring has only some of them. */
    private static void installIn(HttpMessageConverter<?> converter, JsonRule rule) {
      BeanWrapper fields = new BeanWrapperImpl(converter);
      if (fields.isReadableProperty("objectMapper")) {
        install(fields.getPropertyValue("objectMapper"), rule);
      } else if (JACKSON_3 && fields.isReadableProperty("mapper")) {
        // A mapper of Jackson 3 cannot change, and the converter has no setter for it.
        Object mapper = fields.getPropertyValue("mapper");
        Object copy = install(mapper, rule);
        if (!Objects.equals(copy, mapper)) {
          new DirectFieldAccessor(converter).setPropertyValue("defaultMapper", copy);
        }
      }
    }
  }

  /** WebFlux has no hook for what a method returns. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static final class WebFlux {
    private WebFlux() {}

    @Bean
    static BeanPostProcessor sfnodeWebFluxPostProcessor(Environment environment) {
      JsonRule rule = rule(environment);
      return new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          refuseMethods(bean, rule, " in WebFlux", returned -> false);
          return bean;
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOperationCustomizer")
  static final class Springdoc {
    @Bean
    OpenApiIds sfnodeOpenApiIds(Environment environment) {
      return new OpenApiIds(rule(environment));
    }
  }
}
