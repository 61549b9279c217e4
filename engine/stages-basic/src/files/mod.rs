//! The stages that read and write files on the engine's host.

mod directory;
mod disk;
mod file_tail;
mod local_fs;

pub use directory::Directory;
pub use file_tail::FileTail;
pub use local_fs::LocalFs;

/// What the stages for files on other hosts have in common with these.
pub mod packing {
    pub use super::directory::input::Head;
    pub use super::directory::package::{Member, Package, Unpacking};
    pub use super::local_fs::compression::Compression;
    pub use super::local_fs::copier::Checksum;
}

/// Starts the name of a file that is still being written.
const TEMPORARY_PREFIX: &str = "_tmp_";
