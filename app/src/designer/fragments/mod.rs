//! Fragments as a pipeline's author meets them: in the library, as a box, and made from selected stages.

mod add;
mod create;
mod losses;
mod parameters;
mod properties;
mod shelf;
mod version;

pub use create::CreateFragmentDialog;
pub use losses::losses;
use millrace_model::FragmentSource;
use millrace_protocol::Version;
pub use properties::FragmentProperties;
pub use shelf::FragmentShelf;

const READ_ONLY: &str = "This version is read-only";
const PREFIX_HELP: &str =
    "Goes before each parameter's name in this pipeline. Fragments with an equal prefix share values.";

fn source_of(fragment: &str, version: &Version) -> FragmentSource {
    FragmentSource { id: fragment.to_owned(), version: version.id.clone(), number: version.number.clone() }
}

/// A version in a list of choices.
fn version_label(version: &Version) -> String {
    format!("v{} · {}", version.number, version.message.lines().next().unwrap_or_default())
}
