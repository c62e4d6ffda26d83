package io.github.sfnode.sfnode.spring;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Member;
import org.hibernate.Version;
import org.hibernate.boot.spi.InFlightMetadataCollector;
import org.hibernate.boot.spi.MetadataContributor;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;
import org.hibernate.mapping.SimpleValue;
import org.jboss.jandex.IndexView;

/**
 * Makes {@link SfnodeId} work on Hibernate 5, where an annotation cannot name a generator. It is
 * public only so that Hibernate can make it.
 */
public final class Hibernate5Contributor implements MetadataContributor {
  @Override
  public void contribute(InFlightMetadataCollector metadata, IndexView index) {
    if (!Version.getVersionString().startsWith("5.")) {
      return;
    }
    for (PersistentClass entity : metadata.getEntityBindingMap().values()) {
      if (!entity.isInherited() && entity.getClassName() != null && isMarked(entity)) {
        SimpleValue id = (SimpleValue) entity.getIdentifier();
        id.setIdentifierGeneratorStrategy(HibernateGenerator.class.getName());
        id.setNullValue(null); // an entity with no key is a new one, as with @GeneratedValue
      }
    }
  }

  private static boolean isMarked(PersistentClass entity) {
    Property id = entity.getIdentifierProperty();
    if (id == null) {
      return false;
    }
    Member member = id.getGetter(entity.getMappedClass()).getMember();
    return member instanceof AnnotatedElement
        && ((AnnotatedElement) member).isAnnotationPresent(SfnodeId.class);
  }
}
