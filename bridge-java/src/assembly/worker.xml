<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>worker</id>
  <formats>
    <format>zip</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>../python-worker/src</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>pybridge/**/*.py</include>
        <include>pybridge/**/*.pb</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
