//! What administrators decide for an organization, and look up about it.

mod all;
mod audit;
mod settings;
mod sso;

pub use all::OrganizationsPage;
pub use audit::AuditPage;
pub use settings::{OrganizationPage, use_settings};
