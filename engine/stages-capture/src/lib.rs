//! The origins that read the changes of a database from its log.
