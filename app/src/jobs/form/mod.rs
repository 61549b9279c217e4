//! What a job is made of, as forms. A template shares most of them.

mod create;
mod edit;
mod parameters;
mod settings;

pub use create::{CreateJobDialog, PipelineChoice};
pub use edit::EditJobDialog;
use millrace_protocol::Version;
pub use parameters::{ParameterFields, parameter_value};
pub use settings::{SettingsForm, settings_facts};

/// For a [`crate::kit::SelectField`].
pub fn version_option(Version { id, number, message, tags, .. }: Version) -> (String, String) {
    let tags = if tags.is_empty() { String::new() } else { format!(" ({})", tags.join(", ")) };
    (id, format!("v{number}{tags} · {message}"))
}
