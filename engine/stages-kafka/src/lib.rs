//! The stages that read and write Kafka.
