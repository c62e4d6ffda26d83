package io.github.sfnode.sfnode.spring;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.JsonParserDelegate;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.deser.std.PrimitiveArrayDeserializers;
import com.fasterxml.jackson.databind.deser.std.StringDeserializer;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMethod;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.ContextualSerializer;
import com.fasterxml.jackson.databind.ser.std.StdScalarSerializer;
import com.fasterxml.jackson.databind.ser.std.StdSerializer;
import com.fasterxml.jackson.databind.type.ArrayType;
import java.io.IOException;

/** The {@link JsonRule} as a module of Jackson 2. */
@SuppressWarnings("serial") // it is never serialized
final class Jackson2Ids extends SimpleModule {
  private static final JsonFormat.Value STRING = JsonFormat.Value.forShape(JsonFormat.Shape.STRING);

  private final JsonRule rule;

  private Jackson2Ids(JsonRule rule) {
    super("sfnode");
    this.rule = rule;
    setSerializerModifier(
        new BeanSerializerModifier() {
          @Override
          public JsonSerializer<?> modifyArraySerializer(
              SerializationConfig config,
              ArrayType type,
              BeanDescription description,
              JsonSerializer<?> usual) {
            return type.hasRawClass(long[].class) ? new LongArrays(usual) : usual;
          }
        });
    @SuppressWarnings("unchecked") // it reads what its delegate reads
    JsonDeserializer<long[]> arrays =
        (JsonDeserializer<long[]>)
            (JsonDeserializer<?>) new Exact(PrimitiveArrayDeserializers.forType(long.class));
    addDeserializer(long[].class, arrays);
    setDeserializerModifier(
        new BeanDeserializerModifier() {
          @Override
          public JsonDeserializer<?> modifyDeserializer(
              DeserializationConfig config, BeanDescription type, JsonDeserializer<?> usual) {
            return isLong(type.getBeanClass()) ? new Exact(usual) : usual;
          }
        });
  }

  /** Returns its argument, which has the module now if it is a mapper. */
  static Object install(Object mapper, JsonRule rule) {
    if (mapper instanceof ObjectMapper) {
      ((ObjectMapper) mapper).registerModule(new Jackson2Ids(rule));
    }
    return mapper;
  }

  private static boolean isLong(Class<?> type) {
    return type == long.class || type == Long.class;
  }

  @Override
  public void setupModule(SetupContext context) {
    super.setupModule(context);
    if (rule.allLongs) {
      context.configOverride(long.class).setFormat(STRING);
      context.configOverride(Long.class).setFormat(STRING);
    }
    // It comes last, so that the application's own annotations win.
    context.appendAnnotationIntrospector(
        new NopAnnotationIntrospector() {
          @Override
          public JsonFormat.Value findFormat(Annotated member) {
            return isLong(member.getRawType()) && isString(member) ? STRING : null;
          }

          @Override
          public Object findSerializer(Annotated member) {
            if (member.hasAnnotation(IdAsString.class)) {
              requireConvertible(member, member.getType());
            }
            return null;
          }

          @Override
          public Object findDeserializer(Annotated member) {
            boolean setter =
                member instanceof AnnotatedMethod
                    && ((AnnotatedMethod) member).getParameterCount() == 1;
            Class<?> type =
                setter ? ((AnnotatedMethod) member).getRawParameterType(0) : member.getRawType();
            return type == String.class && member.hasAnnotation(SfnodeId.class)
                ? new ExactText()
                : null;
          }
        });
  }

  private boolean isString(Annotated member) {
    return rule.writesString(member::hasAnnotation);
  }

  private void requireConvertible(Annotated member, JavaType type) {
    if (type.isContainerType() || (type.isReferenceType() && type.hasGenericTypes())) {
      requireConvertible(member, type.getContentType());
    } else {
      boolean ofLongs =
          type.getBindings().getTypeParameters().stream()
              .anyMatch(argument -> argument.hasRawClass(Long.class));
      rule.requireConvertible(member, type.getRawClass(), ofLongs);
    }
  }

  /** Jackson's own ignores the format. The property decides, however deep in it the array is. */
  private final class LongArrays extends StdSerializer<long[]> implements ContextualSerializer {
    private final JsonSerializer<long[]> usual;

    @SuppressWarnings("unchecked") // Jackson made it for this type
    LongArrays(JsonSerializer<?> usual) {
      super(long[].class);
      this.usual = (JsonSerializer<long[]>) usual;
    }

    @Override
    public JsonSerializer<?> createContextual(SerializerProvider context, BeanProperty property)
        throws JsonMappingException {
      return rule.writesString(mark -> property != null && property.getAnnotation(mark) != null)
          ? new Strings()
          : context.handleSecondaryContextualization(usual, property);
    }

    @Override
    public void serialize(long[] ids, JsonGenerator json, SerializerProvider context)
        throws IOException {
      (rule.allLongs ? new Strings() : usual).serialize(ids, json, context);
    }
  }

  private static final class Strings extends StdScalarSerializer<long[]> {
    Strings() {
      super(long[].class);
    }

    @Override
    public boolean isEmpty(SerializerProvider context, long[] ids) {
      return ids.length == 0;
    }

    @Override
    public void serialize(long[] ids, JsonGenerator json, SerializerProvider context)
        throws IOException {
      json.writeStartArray();
      for (long id : ids) {
        json.writeString(Long.toString(id));
      }
      json.writeEndArray();
    }
  }

  /** Jackson would keep a float's digits, such as 2.1e18, as the ID. */
  private static final class ExactText extends StringDeserializer {
    @Override
    public String deserialize(JsonParser json, DeserializationContext context) throws IOException {
      if (json.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
        throw MismatchedInputException.from(json, String.class, JsonRule.FLOAT);
      }
      return super.deserialize(json, context);
    }
  }

  /** Steps aside for a property that is no ID. */
  private final class Exact extends DelegatingDeserializer {
    Exact(JsonDeserializer<?> usual) {
      super(usual);
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> usual) {
      return new Exact(usual);
    }

    @Override
    public JsonDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) throws JsonMappingException {
      JsonDeserializer<?> exact = super.createContextual(context, property);
      return rule.refusesFloat(mark -> property != null && property.getAnnotation(mark) != null)
          ? exact
          : exact.getDelegatee();
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) throws IOException {
      return super.deserialize(
          new JsonParserDelegate(json) {
            /** Is how Jackson cuts a float to a long. */
            @Override
            public long getValueAsLong() throws IOException {
              if (hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
                throw MismatchedInputException.from(json, long.class, JsonRule.FLOAT);
              }
              return super.getValueAsLong();
            }
          },
          context);
    }
  }
}
