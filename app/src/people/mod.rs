//! Users, groups, roles and sharing.

mod groups;
mod invitation;
mod me;
mod picker;
mod roles;
mod share;
mod user_form;
mod users;

pub use groups::GroupsPage;
pub use invitation::invitation_dialog;
pub use me::{Me, only_for};
pub use share::Sharer;
pub use users::UsersPage;
