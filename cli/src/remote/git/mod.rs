//! `millrace pull` and `millrace apply`: a hub's estate as a folder of YAML, for git.

mod apply;
mod compiling;
mod files;
mod folder;
mod names;
mod pull;
mod reading;
mod safety;
mod show;
mod values;

pub use apply::Apply;
pub use files::files_at;
pub use names::stems;
pub use pull::Pull;
