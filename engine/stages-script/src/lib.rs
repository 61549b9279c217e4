//! The stages that run JavaScript, Python and Groovy, and shell commands.
