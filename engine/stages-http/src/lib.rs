//! The stages that call and serve HTTP and TCP.
