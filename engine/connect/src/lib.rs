//! What the stages that reach other systems share: waiting, TLS and HTTP.
