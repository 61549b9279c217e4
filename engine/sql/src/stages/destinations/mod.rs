//! The destinations.

mod files;
mod merge;
mod table;
mod trash;
mod view;

pub use self::files::FilesDestination;
pub use self::table::TableDestination;
pub use self::trash::Trash;
pub use self::view::View;
