//! The stages that load and query Snowflake.
