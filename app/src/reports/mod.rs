//! Data delivery reports: their definitions, and the stored reports to read, print, download and mail.

mod controls;
mod form;
mod list;
mod page;
mod sheet;
mod toolbar;

pub use list::ReportsPage;
pub use page::ReportPage;

use crate::kit::format;

pub fn report_path(id: &str) -> String {
    format!("/reports/{id}")
}

fn signed(count: i64) -> String {
    format!("{}{}", if count < 0 { "−" } else { "" }, format::count(count.unsigned_abs()))
}

/// What a user has typed, with commas or spaces between.
fn addresses(text: &str) -> Vec<String> {
    text.split([',', ';', ' ']).filter(|address| !address.is_empty()).map(str::to_owned).collect()
}
