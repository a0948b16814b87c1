# A cluster that runs the order-items example. From the root of the project, after `bin/pybridge jar`:
#   docker compose -f docker/compose.yaml run --build --rm example
#   docker compose -f docker/compose.yaml down
name: pybridge

x-flink: &flink
  image: pybridge-flink
  pull_policy: never
  init: true
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2
      python.bridge.version: 3.9.19

services:
  jobmanager:
    <<: *flink
    build:
      context: ..
      dockerfile: docker/flink.Dockerfile
    command: jobmanager
    ports: ["127.0.0.1:8081:8081"]

  taskmanager:
    <<: *flink
    command: taskmanager
    depends_on: [jobmanager]

  example:
    <<: *flink
    command: flink run -m jobmanager:8081 lib/flink-pybridge.jar examples/pybridge/orders/order_items.sql
    depends_on: [taskmanager]
