"""The ports on servers: Kafka, Redis and OpenSearch."""
