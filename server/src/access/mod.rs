//! Who may do what to which thing. An action takes a role and a permission; an administrator has both.
//!
//! A route's [rule](may) covers the thing in its path. Logic [requires](require) what it needs of any other, and of
//! whatever a schedule, a sequence or a bulk action can also reach. A thing that someone may not read does not exist
//! for them.

mod checks;
mod entities;
pub mod may;
mod register;
mod routes;
mod sharing;

pub use checks::{executable, quoted_names, readable, require, require_of, standings, visible};
pub use may::{Need, Rule};
pub use register::{enrol, enrol_under, forget, forget_party, make_independent, owner, prune};
pub use routes::routes;
