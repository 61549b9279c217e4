//! For a stage to tell what it reads and writes, from its settings alone. A hub draws its topologies from that.

mod address;
mod given;
mod sql;
mod tables;

pub use address::Address;
pub use given::Given;
pub use millrace_model::{ANY, End, Flow, Place, PlaceKind, PlaceName, UNKNOWN_SERVER};
pub use tables::{Namespace, like};
