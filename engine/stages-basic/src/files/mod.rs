//! The stages that read and write files on the engine's host.

mod directory;
mod disk;
mod file_tail;
mod local_fs;

pub use directory::Directory;
pub use file_tail::FileTail;
pub use local_fs::LocalFs;

/// Starts the name of a file that is still being written.
const TEMPORARY_PREFIX: &str = "_tmp_";
