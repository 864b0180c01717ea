<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Only lists the jars of the broker that the tests start. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>cdc-stream</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <build><plugins><plugin>
    <artifactId>maven-enforcer-plugin</artifactId><version>3.7.0</version>
    <executions><execution><goals><goal>enforce</goal></goals><configuration><rules>
      <requireJavaVersion><version>25</version></requireJavaVersion>
      <requireMavenVersion><version>3.10</version></requireMavenVersion>
    </rules></configuration></execution></executions>
  </plugin></plugins></build>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>4.4.0</version></dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId><version>2.26.1</version></dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-core</artifactId><version>2.26.1</version></dependency>
    <dependency><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-api</artifactId><version>2.26.1</version></dependency>
  </dependencies>
</project>
