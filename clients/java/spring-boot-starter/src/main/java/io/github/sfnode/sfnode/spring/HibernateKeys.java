package io.github.sfnode.sfnode.spring;

import org.hibernate.boot.spi.InFlightMetadataCollector;
import org.hibernate.boot.spi.MetadataContributor;
import org.jboss.jandex.IndexView;

/**
 * Hibernate 5 and 6 settle each key's generator before they call {@link HibernateAdapter}.
 * Hibernate 7 does not, and lacks this hook. It is public only so that Hibernate can make it.
 */
public final class HibernateKeys implements MetadataContributor {
  @Override
  public void contribute(InFlightMetadataCollector metadata, IndexView index) {
    metadata.getEntityBindingMap().values().forEach(HibernateAdapter::generateKey);
  }
}
