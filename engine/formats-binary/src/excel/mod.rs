//! Excel workbooks, new (xlsx) and old (xls).

mod cell;
mod row;
mod sheet;
mod workbook;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use jiff::tz::TimeZone;
use millrace_record::Source;
use millrace_record::format::HeaderLine;

use crate::Content;
use crate::bounds::{contained, text};
use crate::reader::{Decoder, Item};

const ROWS_AHEAD: usize = 64;

#[derive(Debug, Clone)]
pub struct ReadExcel {
    /// All, if none is named.
    pub sheets: Vec<String>,
    pub header: HeaderLine,
    /// The rows to pass over at the top of each sheet. If this is not given, a title above a header is detected.
    pub skip_rows: Option<u32>,
    pub skip_cells_without_header: bool,
    /// Reads as Data Collector does: the first row is the header, as it is typed, and an empty cell is empty text.
    pub lenient: bool,
}

/// The library's cell reader borrows its workbook, so both live on a thread of their own, which ends with this.
pub(crate) struct Rows(Receiver<Result<Item, String>>);

impl Rows {
    pub fn open(
        content: Box<dyn Content>,
        layout: ReadExcel,
        zone: TimeZone,
        source: Arc<Source>,
    ) -> Result<Self, String> {
        let (sender, receiver) = sync_channel(ROWS_AHEAD);
        let read = move || {
            let give = &mut |item| sender.send(Ok(item)).map_err(text);
            let mut tables =
                sheet::Tables { layout: &layout, zone: &zone, source: &source, count: 0, first: None, give };
            if let Err(cause) = contained(|| workbook::read(content, &mut tables)) {
                // Nobody listens if the reader was dropped.
                let _ = sender.send(Err(cause));
            }
        };
        thread::Builder::new().name("excel".to_owned()).spawn(read).map_err(text)?;
        Ok(Self(receiver))
    }
}

impl Decoder for Rows {
    fn next(&mut self, _: u64) -> Result<Option<Item>, String> {
        self.0.recv().ok().transpose()
    }
}
