//! The stages for Elasticsearch, Redis, MQTT, InfluxDB, Geo IP, e-mail and jobs.
