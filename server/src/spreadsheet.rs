//! CSV files that are to be opened in a spreadsheet.

use crate::error::{Error, Result};

pub const MEDIA_TYPE: &str = "text/csv; charset=utf-8";

pub struct Spreadsheet(csv::Writer<Vec<u8>>);

impl Spreadsheet {
    pub fn new(header: &[&str]) -> Result<Self> {
        // The byte-order mark tells a spreadsheet that this is UTF-8.
        let mut file = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
        file.write_record(header).map_err(Error::internal)?;
        Ok(Self(file))
    }

    /// A row of texts, and then numbers.
    pub fn add(&mut self, texts: &[&str], numbers: &[i64]) -> Result<()> {
        let cells = texts.iter().map(|text| inert(text)).chain(numbers.iter().map(i64::to_string));
        self.0.write_record(cells).map_err(Error::internal)
    }

    pub fn finish(self) -> Result<String> {
        String::from_utf8(self.0.into_inner().map_err(Error::internal)?).map_err(Error::internal)
    }
}

/// Keeps a spreadsheet from taking a user's text for a formula.
fn inert(cell: &str) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.to_owned() }
}
