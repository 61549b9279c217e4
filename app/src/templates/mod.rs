//! Job templates: defining them, making jobs from them, and their history.

mod form;
mod grid;
mod history;
mod launch;
mod list;
mod page;

pub use list::TemplatesPage;
pub use page::TemplatePage;

const TEMPLATES: &str = "/templates";

pub fn template_path(id: &str) -> String {
    format!("{TEMPLATES}/{id}")
}
